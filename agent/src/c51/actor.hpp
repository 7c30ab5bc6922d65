#pragma once

#include <span>

#include "barq/env/device_market.hpp"
#include "c51/learner.hpp"

namespace barq::agent {

/// Steps the markets, stores what happened and draws the learner's next batch, in one launch.
struct Actor {
  /// `pools` gives each agent's stretch of `slots`, in rising order of their shifted bars. Without it each has one.
  Actor(const kernels::Device& device, const PopulationShape& shape, std::span<const env::MarketSlot> slots,
        std::span<const env::Range> pools = {});

  /// The first run takes all the warm-up steps, at random, and ignores the batch's outputs.
  void record(kernels::Plan& plan, const nn::Batch& batch, const Learner& learner,
              const kernels::Buffer<float>& expected_moves = {}) const;

  env::DeviceMarkets tables;
  kernels::Buffer<SlotRange> slot_ranges;  ///< [agents]
  kernels::Buffer<std::int32_t> starts;    ///< [slots]: the bars to start on in this slot and its pool's earlier ones
  kernels::Buffer<Counters> counters;      ///< [agents]
  kernels::Buffer<env::DeviceMarketState> markets;  ///< [agents][envs]
  kernels::Buffer<Transition> replay;               ///< [agents][capacity / envs][envs]
  kernels::Buffer<float> priorities;                ///< [agents][PriorityTree::size]; empty unless prioritised
};

/// Where things lie in the tree of agent/priorities.cl.
struct PriorityTree {
  explicit PriorityTree(std::size_t capacity);

  std::size_t levels = 1;
  std::size_t first_leaf = 0;
  std::size_t size = 0;
};

}  // namespace barq::agent
