#include <dlfcn.h>
#include <fcntl.h>
#include <spawn.h>
#include <sys/file.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <fstream>
#include <string>
#include <string_view>
#include <utility>

#include "base/platform.hpp"
#include "base/startup.hpp"

namespace barq::base {
namespace {

/// From a line such as "MemAvailable: 123 kB".
std::optional<std::size_t> bytes_after_label(const char* file, std::string_view label) {
  std::ifstream figures(file);
  for (std::string word; figures >> word;) {
    if (std::size_t kibibytes = 0; word == label && figures >> kibibytes) return kibibytes * 1024;
  }
  return std::nullopt;
}

void handle_signal(int signal, void (*handler)(int)) {
  struct sigaction action {};
  action.sa_handler = handler;
  action.sa_flags = SA_RESTART;
  sigaction(signal, &action, nullptr);
}

bool is_ignored(int signal) {
  struct sigaction action {};
  sigaction(signal, nullptr, &action);
  return action.sa_handler == SIG_IGN;
}

}  // namespace

void prepare_console() {}

bool has_opencl_loader() { return true; }

const char* no_driver_cause() { return "no driver registered in /etc/OpenCL/vendors offers one"; }

const char* no_driver_advice() { return "Install your GPU's OpenCL driver, or pocl-opencl-icd to run on the CPU"; }

bool flush_to_disk(const std::filesystem::path& path) {
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) return false;
  const bool flushed = fsync(descriptor) == 0 || errno == EINVAL;  // not every file system can
  close(descriptor);
  return flushed;
}

bool is_out_of_space(std::error_code cause) { return cause.value() == ENOSPC || cause.value() == EDQUOT; }

FileLock::FileLock(const std::filesystem::path& path)
    : descriptor_(open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666)) {
  if (descriptor_ < 0) throw std::system_error(errno, std::generic_category());
  acquired_ = flock(descriptor_, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK;
}

FileLock::~FileLock() { close(descriptor_); }

std::size_t available_memory_bytes() {
  auto bytes = static_cast<std::size_t>(sysconf(_SC_PHYS_PAGES)) * static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
  bytes = bytes_after_label("/proc/meminfo", "MemAvailable:").value_or(bytes);
  for (const char* container_limit : {"/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"}) {
    if (std::size_t limit = 0; std::ifstream(container_limit) >> limit) bytes = std::min(bytes, limit);
  }
  // ulimit -v and -d count what the process has mapped already.
  for (const auto& [resource, label] : {std::pair{RLIMIT_AS, "VmSize:"}, std::pair{RLIMIT_DATA, "VmData:"}}) {
    rlimit limit{};
    if (getrlimit(resource, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY) continue;
    const std::size_t used = bytes_after_label("/proc/self/status", label).value_or(0);
    bytes = std::min<std::size_t>(bytes, limit.rlim_cur - std::min<std::size_t>(used, limit.rlim_cur));
  }
  return bytes;
}

std::filesystem::path program_path() {
  std::error_code ignored;
  return std::filesystem::read_symlink("/proc/self/exe", ignored);
}

std::optional<std::filesystem::path> home_folder() {
  if (const char* home = std::getenv("HOME")) return home;
  return std::nullopt;
}

bool run_quietly(const std::filesystem::path& program, const std::vector<std::filesystem::path>& arguments) {
  std::vector<char*> words{const_cast<char*>(program.c_str())};
  for (const auto& argument : arguments) words.push_back(const_cast<char*>(argument.c_str()));
  words.push_back(nullptr);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (const int stream : {STDOUT_FILENO, STDERR_FILENO})
    posix_spawn_file_actions_addopen(&actions, stream, "/dev/null", O_WRONLY, 0);
  pid_t child = 0;
  int status = -1;
  if (posix_spawn(&child, program.c_str(), &actions, nullptr, words.data(), environ) == 0) waitpid(child, &status, 0);
  posix_spawn_file_actions_destroy(&actions);
  return status == 0;
}

void set_environment_default(const char* name, const char* value) { setenv(name, value, 0); }

bool load_library(const char* name) { return dlopen(name, RTLD_LAZY | RTLD_LOCAL) != nullptr; }

bool stderr_is_terminal() {
  const char* terminal = std::getenv("TERM");
  return isatty(STDERR_FILENO) == 1 && (terminal == nullptr || std::string_view(terminal) != "dumb");
}

std::size_t stderr_columns() {
  winsize size{};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

void on_stop_signals(void (*handler)(int)) {
  handle_signal(SIGINT, handler);
  handle_signal(SIGTERM, handler);
  if (!is_ignored(SIGHUP)) handle_signal(SIGHUP, handler);
}

void survive_file_size_limit() { handle_signal(SIGXFSZ, SIG_IGN); }

}  // namespace barq::base
