#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "barq/agent/spec.hpp"
#include "barq/kernels/buffer.hpp"

namespace barq::agent {

/// The features that a population reads, with its histories end to end.
struct Series {
  kernels::Buffer<float> values;          ///< [rows][features]
  std::vector<std::int32_t> offsets;      ///< For each agent: added to a bar's index, it gives the bar's row.
  kernels::Buffer<float> expected_moves;  ///< [rows], for agents that learn from a forecast
};

/// For each of members_of(spec), what the device adds to a bar's index. It lays a pool's stretches end to end, whatever
/// the population, so that one number names both a member and its bar.
std::vector<std::int32_t> member_shifts(const AgentSpec& spec);

/// Uploads only the stretch of each history that its agents' training and validation windows cover.
Series upload_series(const kernels::Device& device, std::span<const History> histories,
                     std::span<const AgentSpec> specs);

/// Throws InputError unless `history` has the network's features for every bar.
void require_history(const History& history, const nn::NetworkSpec& network);

/// Throws InputError unless every bar of `range` has a whole window in `history`. `part` names the range.
void require_windows(const History& history, std::size_t window, env::Range range, std::string_view part);

}  // namespace barq::agent
