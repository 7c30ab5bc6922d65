#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "barq/agent/distribution.hpp"
#include "barq/agent/settings.hpp"
#include "barq/env/features.hpp"
#include "barq/env/market.hpp"

namespace barq::agent {

/// Bars and their scaled features, a row for each bar. It owns neither.
struct History {
  const env::Bars* bars = nullptr;
  const env::Features* features = nullptr;
  /// For agents that learn from a forecast: each bar's ForecastRows::mean.
  const std::vector<float>* expected_moves = nullptr;
};

/// One of the symbols that an agent learns from. Either range may be empty.
struct PoolMember {
  std::size_t history = 0;
  env::MarketRules rules;
  env::Range train;
  env::Range validation;

  bool operator==(const PoolMember&) const = default;
};

/// Everything that decides how one agent trains.
struct AgentSpec {
  std::uint64_t seed = 1;
  nn::NetworkSpec network;  ///< The head's side inputs and outputs are ignored; shape_of() works them out.
  AgentSettings agent;
  TrainingSettings training;
  env::MarketRules rules;
  env::RewardRules reward;
  std::size_t history = 0;  ///< Index into the population's histories: one for each fold.
  env::Range train;
  env::Range validation;  ///< May be empty.

  /// For shape_of(*this).network; empty draws them from the seed. An output layer whose bias is all 0 counts as
  /// untrained, and is set to forecast returns near 0.
  std::vector<float> initial_weights;

  /// Where it is not empty, it stands in for `history`, `train` and `validation`, and episodes start evenly over all
  /// its training bars. `rules` then only says whether the agent reads the open profit, and whether it may sell.
  std::vector<PoolMember> pool;

  /// The distributions still follow the real rewards, but their means follow the histories' expected moves.
  bool learns_forecast = false;
};

/// The pool, or the one member that the spec itself describes.
std::vector<PoolMember> members_of(const AgentSpec& spec);

/// What is compiled into the kernels. Agents with equal shapes can train as one population.
struct PopulationShape {
  nn::NetworkSpec network;
  ValueHead head;
  bool double_q = true;
  bool all_actions = false;
  bool prioritised = false;
  std::size_t batch = 0;
  std::size_t envs = 0;
  std::size_t capacity = 0;      ///< A multiple of `envs`.
  std::size_t warmup_steps = 0;  ///< Of each market, before the first update.
  nn::Precision precision = nn::Precision::automatic;
  nn::OptimizerSpec optimizer;
  bool learns_forecast = false;

  bool operator==(const PopulationShape&) const = default;
};

PopulationShape shape_of(const AgentSpec& spec);

/// Throws an InputError that names the scenario keys which are out of range or do not go together.
void validate(const AgentSettings& agent, const TrainingSettings& training, const env::MarketRules& rules);

/// Floating-point operations in the matrix products of one agent's update.
double update_flops(const PopulationShape& shape);

}  // namespace barq::agent
