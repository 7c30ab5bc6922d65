#pragma once

#include <cstddef>
#include <cstdint>

#include "agent/structs.h"
#include "barq/agent/spec.hpp"
#include "barq/kernels/plan.hpp"

// What the kernels in kernels/agent are given, and how those kernels are built and launched.
namespace barq::agent {

/// How one agent picks an action from its distributions.
struct ActionRule {
  Support support;
  ChoiceRule choice;
  bool long_only = false;

  /// `probabilities` is [actions][atoms].
  env::Action best(std::span<const float> probabilities) const;
};

Chooser to_chooser(const ActionRule& rule);
ActionRule action_rule(const AgentSpec& spec, const Support& support);
AgentData to_agent_data(const AgentSpec& spec, const Support& support, std::int32_t series_offset);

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
