#include <fcntl.h>
#include <io.h>
#include <sys/stat.h>
#include <windows.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>

#include "base/platform.hpp"
#include "base/startup.hpp"

namespace barq::base {
namespace {

// The system's callback takes no argument of ours.
std::atomic<void (*)(int)> stop_handler = nullptr;

BOOL WINAPI pass_console_event(DWORD event) {
  stop_handler.load()(SIGINT);
  // When its window closes, the process ends as soon as this returns, and after 5 s in any case.
  if (event != CTRL_C_EVENT && event != CTRL_BREAK_EVENT) Sleep(4000);
  return TRUE;
}

HANDLE handle_of(int descriptor) { return reinterpret_cast<HANDLE>(_get_osfhandle(descriptor)); }

}  // namespace

void prepare_console() {
  SetConsoleOutputCP(CP_UTF8);
  _setmode(_fileno(stdout), _O_BINARY);
}

bool flush_to_disk(const std::filesystem::path& path) {
  // NTFS journals a folder's changes by itself.
  if (std::error_code ignored; is_directory(path, ignored)) return true;
  const int descriptor = _wopen(path.c_str(), _O_WRONLY | _O_BINARY | _O_NOINHERIT);
  if (descriptor < 0) return false;
  const bool flushed = _commit(descriptor) == 0;
  _close(descriptor);
  return flushed;
}

bool is_out_of_space(std::error_code cause) { return cause == std::errc::no_space_on_device; }

FileLock::FileLock(const std::filesystem::path& path)
    : descriptor_(_wopen(path.c_str(), _O_RDWR | _O_CREAT | _O_NOINHERIT, _S_IREAD | _S_IWRITE)) {
  if (descriptor_ < 0) throw std::system_error(errno, std::generic_category());
  // A locked byte cannot be read, so it lies far past the end, where copying the folder does not meet it.
  OVERLAPPED place{};
  place.OffsetHigh = 1;
  acquired_ =
      LockFileEx(handle_of(descriptor_), LOCKFILE_EXCLUSIVE_LOCK | LOCKFILE_FAIL_IMMEDIATELY, 0, 1, 0, &place) ||
      GetLastError() != ERROR_LOCK_VIOLATION;
}

FileLock::~FileLock() { _close(descriptor_); }

std::size_t available_memory_bytes() {
  MEMORYSTATUSEX memory{.dwLength = sizeof(MEMORYSTATUSEX)};
  GlobalMemoryStatusEx(&memory);
  return memory.ullAvailPhys;
}

std::filesystem::path program_path() {
  std::array<wchar_t, 32768> name{};
  GetModuleFileNameW(nullptr, name.data(), name.size());
  return name.data();
}

std::optional<std::filesystem::path> home_folder() {
  if (const wchar_t* home = _wgetenv(L"USERPROFILE")) return home;
  return std::nullopt;
}

// Quotes suffice, since no path holds one.
bool run_quietly(const std::filesystem::path& program, const std::vector<std::filesystem::path>& arguments) {
  std::wstring line = L'"' + program.native() + L'"';
  for (const auto& argument : arguments) line += L" \"" + argument.native() + L'"';
  STARTUPINFOW startup{.cb = sizeof(STARTUPINFOW)};
  PROCESS_INFORMATION child{};
  if (!CreateProcessW(program.c_str(), line.data(), nullptr, nullptr, FALSE, DETACHED_PROCESS, nullptr, nullptr,
                      &startup, &child))
    return false;
  WaitForSingleObject(child.hProcess, INFINITE);
  DWORD status = 1;
  GetExitCodeProcess(child.hProcess, &status);
  CloseHandle(child.hProcess);
  CloseHandle(child.hThread);
  return status == 0;
}

void set_environment_default(const char* name, const char* value) {
  if (std::getenv(name) == nullptr) _putenv_s(name, value);
}

bool load_library(const char* name) { return LoadLibraryA(name) != nullptr; }

bool has_opencl_loader() { return load_library("OpenCL.dll"); }

const char* no_driver_cause() { return "no installed driver offers one"; }

const char* no_driver_advice() {
  return "Install the graphics driver from NVIDIA, AMD or Intel, or Intel's CPU Runtime for OpenCL to run on the CPU";
}

bool stderr_is_terminal() {
  DWORD mode = 0;
  const HANDLE console = GetStdHandle(STD_ERROR_HANDLE);
  return GetConsoleMode(console, &mode) && SetConsoleMode(console, mode | ENABLE_VIRTUAL_TERMINAL_PROCESSING);
}

std::size_t stderr_columns() {
  CONSOLE_SCREEN_BUFFER_INFO screen{};
  if (!GetConsoleScreenBufferInfo(GetStdHandle(STD_ERROR_HANDLE), &screen)) return 80;
  return static_cast<std::size_t>(screen.srWindow.Right - screen.srWindow.Left + 1);
}

void on_stop_signals(void (*handler)(int)) {
  if (stop_handler.exchange(handler) == nullptr) SetConsoleCtrlHandler(pass_console_event, TRUE);
}

void survive_file_size_limit() {}

}  // namespace barq::base
