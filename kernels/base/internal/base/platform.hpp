#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <system_error>
#include <vector>

// What barq needs of the operating system beyond standard C++. A port implements this header.
namespace barq::base {

/// Of a file or a folder. On failure, errno holds the cause.
bool flush_to_disk(const std::filesystem::path& path);

/// A full disk or a spent quota.
bool is_out_of_space(std::error_code cause);

/// Keeps other holders from a file, which it creates. The system frees the lock however the process ends.
class FileLock {
 public:
  /// Does not wait. Throws std::system_error if the file cannot be opened.
  explicit FileLock(const std::filesystem::path& path);
  FileLock(const FileLock&) = delete;
  FileLock& operator=(const FileLock&) = delete;
  ~FileLock();

  /// False if another holds it. Some cluster file systems have no locks; there it is always true.
  bool acquired() const { return acquired_; }

 private:
  int descriptor_;
  bool acquired_ = false;
};

/// Free memory, or the container's or the process's limit where that is less.
std::size_t available_memory_bytes();

/// Empty if the system does not say.
std::filesystem::path program_path();
std::optional<std::filesystem::path> home_folder();

/// Runs a program, drops its output and waits for it. Gives whether it succeeded.
bool run_quietly(const std::filesystem::path& program, const std::vector<std::filesystem::path>& arguments);

/// Leaves a variable that is already set as it is.
void set_environment_default(const char* name, const char* value);

/// Loads a shared library for the rest of the process's life.
bool load_library(const char* name);

/// Whether stderr is a terminal that can draw over a line.
bool stderr_is_terminal();
std::size_t stderr_columns();

/// Calls `handler` on Ctrl-C, on a request to end, and on a hang-up unless that is ignored, as under nohup.
void on_stop_signals(void (*handler)(int));

/// Makes a write beyond the file size limit fail instead of ending the process.
void survive_file_size_limit();

}  // namespace barq::base
