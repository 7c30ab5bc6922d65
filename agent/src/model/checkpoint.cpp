#include "barq/agent/checkpoint.hpp"

#include <fmt/format.h>

#include "nn/tensor_file.hpp"

namespace barq::agent {
namespace {

constexpr nn::FileKind checkpoint_kind{"checkpoint", checkpoint_format,
                                       "Restore it from a copy, or delete it to train anew"};

std::string state_name(std::size_t agent) { return fmt::format("agent.{}", agent); }

}  // namespace

void save_checkpoint(const Checkpoint& checkpoint, const std::filesystem::path& path) {
  nn::TensorFile file{.notes = checkpoint.notes};
  for (std::size_t agent = 0; agent < checkpoint.agents.size(); ++agent) {
    file.tensors[state_name(agent)] = {false, {checkpoint.agents[agent].size()}, checkpoint.agents[agent]};
  }
  nn::write_tensor_file(file, checkpoint_kind, path);
}

Checkpoint load_checkpoint(const std::filesystem::path& path) {
  const std::vector<std::byte> bytes = nn::read_tensor_bytes(path, checkpoint_kind);
  const nn::TensorFile file = nn::parse_tensor_file(bytes, checkpoint_kind, path.string());
  Checkpoint checkpoint{.notes = file.notes};
  for (std::size_t agent = 0; agent < file.tensors.size(); ++agent) {
    const auto state = file.tensors.find(state_name(agent));
    if (state == file.tensors.end()) nn::refuse_file(checkpoint_kind, path.string(), "an agent is missing");
    checkpoint.agents.emplace_back(state->second.bytes.begin(), state->second.bytes.end());
  }
  return checkpoint;
}

}  // namespace barq::agent
