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

[[noreturn]] void refuse_with_errno(const std::filesystem::path& path) {
  refuse_write(path, {errno == 0 ? EIO : errno, std::generic_category()});
}

void write_through(const std::filesystem::path& target, const std::filesystem::path& shown,
                   const std::function<void(std::ostream&)>& writer) {
  errno = 0;
  std::ofstream file(target, std::ios::binary);
  if (file) writer(file);
  if (file.is_open()) file.close();
  if (!file) refuse_with_errno(shown);
}

}  // namespace

void write_draft(const std::filesystem::path& draft, const std::filesystem::path& path,
                 const std::function<void(std::ostream&)>& writer) {
  try {
    write_through(draft, path, writer);
    if (!flush_to_disk(draft)) refuse_with_errno(path);
  } catch (...) {
    std::error_code ignored;
    std::filesystem::remove(draft, ignored);
    throw;
  }
}

void publish_draft(const std::filesystem::path& draft, const std::filesystem::path& path) {
  std::error_code ignored;
  if (const auto old = std::filesystem::status(path, ignored); is_regular_file(old))
    std::filesystem::permissions(draft, old.permissions(), ignored);
  std::error_code failure;
  std::filesystem::rename(draft, path, failure);
  if (failure) {
    std::filesystem::remove(draft, ignored);
    refuse_write(path, failure);
  }
  // The new name is lasting once its folder is flushed. If that fails, either version is still whole.
  flush_to_disk(path.has_parent_path() ? path.parent_path() : ".");
}

void write_atomically(const std::filesystem::path& path, const std::function<void(std::ostream&)>& writer) {
  std::error_code ignored;
  if (std::filesystem::is_other(path, ignored)) return write_through(path, path, writer);
  const bool linked = std::filesystem::is_symlink(path, ignored) && std::filesystem::exists(path, ignored);
  const std::filesystem::path target = linked ? std::filesystem::canonical(path) : path;
  // The draft must not take the place of a file of the user's.
  auto draft = std::filesystem::path(target) += ".tmp";
  for (int number = 1; is_regular_file(draft, ignored) || is_directory(draft, ignored); ++number)
    draft = std::filesystem::path(target) += fmt::format(".{}.tmp", number);
  write_draft(draft, path, writer);
  publish_draft(draft, target);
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
