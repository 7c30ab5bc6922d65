#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace barq::scenarios {

/// 16 hexadecimal digits that tell barq's own files from edited ones. They are no defence against a forger.
std::string checksum(std::string_view bytes);

/// Nothing for a file that cannot be read.
std::optional<std::string> file_checksum(const std::filesystem::path& path);

}  // namespace barq::scenarios
