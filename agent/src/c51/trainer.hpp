#pragma once

#include <memory>
#include <span>
#include <vector>

#include "barq/agent/checkpoint.hpp"
#include "barq/nn/parameters.hpp"
#include "c51/actor.hpp"
#include "c51/series.hpp"

namespace barq::agent {

/// A population's device memory, and the plan of one update.
struct Trainer {
  /// Allocates, records and takes the warm-up steps. `supports` and `pools` have an entry for each spec.
  Trainer(const kernels::Device& device, std::span<const History> histories, std::span<const AgentSpec> specs,
          std::span<const Support> supports, std::span<const env::MarketSlot> slots, std::span<const env::Range> pools);

  AgentState save(std::size_t agent) const;
  void restore(std::size_t agent, const AgentState& state) const;

  /// Bytes in the largest state that save() can give.
  std::size_t largest_state() const;

  std::size_t agents;
  PopulationShape shape;
  nn::ParameterLayout layout;
  Series series;
  nn::Weights weights;
  kernels::Buffer<float> best_weights;      ///< [agents][parameters]
  kernels::Buffer<std::uint32_t> has_best;  ///< [agents]
  nn::Batch batch;
  nn::Optimizer optimizer;
  Learner learner;
  Actor actor;
  std::vector<Warning> warnings;
  std::unique_ptr<nn::Engine> engine;
  kernels::Plan update;
};

}  // namespace barq::agent
