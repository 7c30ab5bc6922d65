#include "barq/agent/atomic_file.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <system_error>

#include "barq/kernels/error.hpp"

namespace barq::agent {
namespace {

class Descriptor {
 public:
  Descriptor(const std::filesystem::path& path, int flags) : number_(::open(path.c_str(), flags | O_CLOEXEC, 0666)) {}
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor() {
    if (is_open()) ::close(number_);
  }

  bool is_open() const { return number_ >= 0; }
  bool flush() const { return ::fsync(number_) == 0 || errno == EINVAL; }  // not every file system can

  bool write(std::span<const std::byte> bytes) const {
    while (!bytes.empty()) {
      const ssize_t written = ::write(number_, bytes.data(), bytes.size());
      if (written < 0 && errno != EINTR) return false;
      if (written > 0) bytes = bytes.subspan(static_cast<std::size_t>(written));
    }
    return true;
  }

 private:
  int number_;
};

}  // namespace

void write_atomically(const std::filesystem::path& path, std::span<const std::span<const std::byte>> parts) {
  const std::filesystem::path draft = path.string() + ".tmp";
  const Descriptor file(draft, O_WRONLY | O_CREAT | O_TRUNC);
  bool written = file.is_open();
  for (const auto part : parts) written = written && file.write(part);
  if (!written || !file.flush() || std::rename(draft.c_str(), path.c_str()) != 0) {
    const int cause = errno;
    ::unlink(draft.c_str());
    throw Error(fmt::format("cannot write {}: {}. {}", path.string(), std::generic_category().message(cause),
                            cause == ENOSPC || cause == EDQUOT ? "Free some space" : "Check the folder"));
  }
  // The new name is lasting once its folder is flushed. If that fails, either version is still whole.
  const Descriptor folder(path.has_parent_path() ? path.parent_path() : ".", O_RDONLY | O_DIRECTORY);
  if (folder.is_open()) folder.flush();
}

}  // namespace barq::agent
