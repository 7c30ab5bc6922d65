#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <iosfwd>
#include <span>
#include <string_view>

namespace barq::base {

/// Writes a new file beside `path`, flushes that to the disk and renames it. So after a crash, a full disk or an
/// exception from `writer`, `path` holds all of its old content or all of the new. A link is followed, and a pipe or a
/// device is written as it is. Throws Error with the system's reason.
void write_atomically(const std::filesystem::path& path, const std::function<void(std::ostream&)>& writer);
void write_atomically(const std::filesystem::path& path, std::string_view bytes);
void write_atomically(const std::filesystem::path& path, std::span<const std::span<const std::byte>> parts);

/// Its two steps, for a caller that chooses the draft's place or acts in between. A draft that fails is removed.
void write_draft(const std::filesystem::path& draft, const std::filesystem::path& path,
                 const std::function<void(std::ostream&)>& writer);
void publish_draft(const std::filesystem::path& draft, const std::filesystem::path& path);

}  // namespace barq::base
