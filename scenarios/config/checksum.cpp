#include "config/checksum.hpp"

#include <fmt/format.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <fstream>

namespace barq::scenarios {

std::string checksum(std::string_view bytes) { return fmt::format("{:016x}", XXH64(bytes.data(), bytes.size(), 0)); }

std::optional<std::string> file_checksum(const std::filesystem::path& path) {
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(path, ignored)) return std::nullopt;
  std::ifstream file(path, std::ios::binary);
  XXH64_state_t state{};
  XXH64_reset(&state, 0);
  std::string piece(std::size_t{1} << 16, '\0');
  while (file.read(piece.data(), std::ssize(piece)) || file.gcount() > 0)
    XXH64_update(&state, piece.data(), static_cast<std::size_t>(file.gcount()));
  return file.eof() ? std::optional(fmt::format("{:016x}", XXH64_digest(&state))) : std::nullopt;
}

}  // namespace barq::scenarios
