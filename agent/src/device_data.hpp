#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "barq/agent/spec.hpp"
#include "barq/kernels/plan.hpp"

// The host's twins of the structs in kernels/agent, and how those kernels are built and launched.
namespace barq::agent {

/// How one agent picks an action from its distributions.
struct ActionRule {
  Support support;
  ChoiceRule choice;
  bool long_only = false;

  /// `probabilities` is [actions][atoms].
  env::Action best(std::span<const float> probabilities) const;
};

struct Chooser {
  std::int32_t choice = 0;
  float cvar_alpha = 0;
  float zero_atom = 0;
  std::int32_t long_only = 0;
};

Chooser to_chooser(const ActionRule& rule);

/// One agent's settings that are not compiled in.
struct AgentData {
  std::uint64_t seed = 0;
  Chooser chooser;
  std::int32_t series_offset = 0;  ///< Added to a bar's index, it gives the bar's row in the population's series.
  float gamma = 0;
  float vmin = 0;
  float atom_step = 0;
  std::uint32_t n_step = 0;
  std::uint32_t first_stage = 0;
  std::uint32_t episode = 0;
  std::uint32_t planned_updates = 0;
  float epsilon_start = 0;
  float epsilon_end = 0;
  std::uint32_t epsilon_updates = 0;
  float alpha = 0;
  float beta = 0;
  std::uint32_t unused = 0;  ///< Makes the size a multiple of the seed's.
};

ActionRule action_rule(const AgentSpec& spec, const Support& support);
AgentData to_agent_data(const AgentSpec& spec, const Support& support, std::int32_t series_offset);

/// One member of a batch, as the actor draws it for the learner.
struct Sample {
  std::int32_t slot = 0;  ///< In the replay.
  std::int32_t action = 0;
  float discount = 0;  ///< Of the next state's return: gamma^n, or 0 after ruin and in the first stage.
  float weight = 0;
  float loss = 0;                  ///< The learner's answer.
  std::array<float, 9> rewards{};  ///< [position][action] with all_actions; else only the first counts.
};

/// Sums over updates for one place in the batch.
struct Tally {
  float updates = 0;
  float loss = 0;
  float value = 0;
  float clipped_low = 0;
  float clipped_high = 0;
};

struct Transition {
  static constexpr std::uint8_t terminated = 1;
  static constexpr std::uint8_t episode_end = 2;
  static constexpr std::uint8_t explored = 4;

  std::int32_t bar = 0;
  float reward = 0;
  float open_profit = 0;
  float next_open_profit = 0;
  env::Action position = env::Action::buy;
  env::Action action = env::Action::buy;
  env::Action next_position = env::Action::buy;
  std::uint8_t flags = 0;
};

struct Counters {
  std::uint32_t steps = 0;  ///< Of each market, the warm-up included.
  std::uint32_t top_priority = 0;
};

nn::RowCounts training_rows(const PopulationShape& shape);

/// Zero-filled buffers for `rows`. With three variants, the side inputs are the three positions.
nn::Batch make_batch(const kernels::Device& device, const nn::HeadSpec& head, std::size_t agents, nn::RowCounts rows,
                     kernels::Buffer<float> series);

/// The work-groups of a kernel that includes agent/distribution.cl.
class Teams {
 public:
  /// As many teams a group as fit when each keeps `rows` distributions in local memory, up to `most`.
  Teams(const kernels::Device& device, const ValueHead& head, std::size_t rows, std::size_t most);

  kernels::Defines defines() const;
  kernels::Defines defines(const PopulationShape& shape) const;  ///< With those of agent/training_data.cl.

  kernels::Grid team_each(std::size_t states, std::size_t agents) const;
  kernels::Grid group_each(std::size_t agents) const;

 private:
  ValueHead head_;
  std::size_t lanes_ = 1;
  std::size_t stride_ = 0;
  std::size_t count_ = 1;
};

}  // namespace barq::agent
