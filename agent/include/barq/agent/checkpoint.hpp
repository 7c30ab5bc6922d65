#pragma once

#include <cstddef>
#include <filesystem>
#include <map>
#include <string>
#include <vector>

namespace barq::agent {

inline constexpr int checkpoint_format = 1;

/// All that one agent has on the device. It can be restored at any place of any population, given the same AgentSpec.
using AgentState = std::vector<std::byte>;

struct Checkpoint {
  std::vector<AgentState> agents;
  std::map<std::string, std::string> notes;  ///< The caller's own UTF-8 text, kept as it is.

  bool operator==(const Checkpoint&) const = default;
};

/// Writes a safetensors file with a version and a checksum. After a crash or a full disk, `path` is as it was before.
void save_checkpoint(const Checkpoint& checkpoint, const std::filesystem::path& path);

/// Throws InputError for anything but an intact checkpoint of a known format.
Checkpoint load_checkpoint(const std::filesystem::path& path);

}  // namespace barq::agent
