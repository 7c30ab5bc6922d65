#pragma once

#include <cstddef>
#include <filesystem>
#include <span>

namespace barq::agent {

/// Writes `parts` in order to PATH.tmp, flushes that to the disk and renames it. So after a crash or a full disk,
/// `path` holds all of its old content or all of the new. Throws Error with the system's reason.
void write_atomically(const std::filesystem::path& path, std::span<const std::span<const std::byte>> parts);

}  // namespace barq::agent
