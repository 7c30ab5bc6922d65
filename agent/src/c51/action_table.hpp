#pragma once

#include <span>

#include "c51/device_data.hpp"

namespace barq::agent {

/// Reduces a batch's outputs to the greedy action at each position of each row, chunk after chunk.
struct ActionTable {
  static constexpr std::size_t chunks = 64;  ///< Runs between two read-backs.

  /// `batch` has a variant for each position. With `averaged`, one more chooser follows the agents: their average.
  ActionTable(const kernels::Device& device, const ValueHead& value_head, std::span<const ActionRule> rules,
              const nn::Batch& batch, bool averaged);

  /// Fills the chunk that `chunk` names, counts it, and moves the windows on.
  void record(kernels::Plan& plan, const nn::Batch& batch) const;

  ValueHead head;
  std::size_t states;    ///< Rows times positions.
  std::size_t choosers;  ///< The agents and, if wanted, their average.
  kernels::Buffer<Chooser> agents;
  kernels::Buffer<std::int32_t> chunk;
  kernels::Buffer<std::int32_t> last_ends;  ///< [agents]: where each agent's windows stop moving.
  kernels::Buffer<float> probabilities;     ///< [agents][states][actions][atoms], when averaged
  kernels::Buffer<float> averages;          ///< [states][actions][atoms], when averaged
  kernels::Buffer<env::Action> actions;     ///< [chunks][choosers][states]
};

}  // namespace barq::agent
