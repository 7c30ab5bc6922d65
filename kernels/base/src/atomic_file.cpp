#include "base/atomic_file.hpp"

#include <fmt/format.h>

#include <cerrno>
#include <fstream>
#include <system_error>

#include "barq/kernels/error.hpp"
#include "base/platform.hpp"

namespace barq::base {
namespace {

[[noreturn]] void refuse_write(const std::filesystem::path& path, std::error_code cause) {
  throw Error(fmt::format("cannot write {}: {}. {}", path.string(), cause.message(),
                          is_out_of_space(cause) ? "Free some space" : "Check the folder"));
}

}  // namespace

void write_atomically(const std::filesystem::path& path, const std::function<void(std::ostream&)>& writer) {
  const auto draft = std::filesystem::path(path) += ".tmp";
  std::error_code failure;
  errno = 0;
  std::ofstream file(draft, std::ios::binary);
  if (!file) refuse_write(path, {errno, std::generic_category()});
  try {
    writer(file);
    file.close();
    if (!file || !flush_to_disk(draft)) refuse_write(path, {errno == 0 ? EIO : errno, std::generic_category()});
    std::filesystem::rename(draft, path, failure);
    if (failure) refuse_write(path, failure);
  } catch (...) {
    file.close();
    std::filesystem::remove(draft, failure);
    throw;
  }
  // The new name is lasting once its folder is flushed. If that fails, either version is still whole.
  flush_to_disk(path.has_parent_path() ? path.parent_path() : ".");
}

void write_atomically(const std::filesystem::path& path, std::string_view bytes) {
  write_atomically(path, [&](std::ostream& out) { out << bytes; });
}

void write_atomically(const std::filesystem::path& path, std::span<const std::span<const std::byte>> parts) {
  write_atomically(path, [&](std::ostream& out) {
    for (const auto part : parts) out << std::string_view(reinterpret_cast<const char*>(part.data()), part.size());
  });
}

}  // namespace barq::base
