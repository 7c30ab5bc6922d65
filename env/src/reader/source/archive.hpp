#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "reader/source/lines.hpp"

namespace barq::env::reader {

inline constexpr std::size_t piece_bytes = std::size_t{1} << 19;

/// A file, or bytes in memory under a file's name.
struct Input {
  std::filesystem::path file;
  std::optional<std::string_view> content;
};

struct Entry {
  std::string name;         ///< its path in the archive; empty for a plain or merely compressed file
  ByteSource bytes;         ///< gives pieces of piece_bytes, then the rest
  std::uintmax_t size = 0;  ///< unpacked; 0 when it is unknown
};

/// Calls `visit` with each file of a zip or tar archive, or with the one file, unpacked. Throws InputError for a
/// damaged archive and for one that unpacks past the limits.
void for_each_entry(const Input& input, const std::function<void(const Entry&)>& visit);

}  // namespace barq::env::reader
