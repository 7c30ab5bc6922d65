#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "barq/kernels/check.hpp"
#include "c51/device_data.hpp"

// Each check runs one kernel on random outputs, for an agent with each choice rule, and repeats its work on the host.
namespace barq::agent {

/// The losses, their gradients against central differences in double precision, and the tallies.
std::vector<kernels::Check> check_learner(const kernels::Device& device, const AgentSpec& spec);

/// The greedy actions, the transitions against the host market, and the batch against the transitions.
std::vector<kernels::Check> check_actor(const kernels::Device& device, const AgentSpec& spec);

/// The probabilities, their average and the greedy actions.
std::vector<kernels::Check> check_action_table(const kernels::Device& device, const AgentSpec& spec);

/// The forecast's sums of products, and its encoders' draws and gradients.
std::vector<kernels::Check> check_forecast(const kernels::Device& device);

/// Four variants of `spec` that differ in seed, gamma and choice rule; the last is long-only.
std::vector<AgentSpec> varied_agents(const AgentSpec& spec);

inline Support checked_support(const AgentSpec& spec) { return {-7, 12, spec.agent.atoms}; }

inline constexpr float checked_mean_unit = 0.75F;

std::vector<AgentData> checked_agent_data(std::span<const AgentSpec> specs);
std::vector<float> random_outputs(std::size_t count, std::uint64_t seed);

/// By how many atoms the score of `action` falls short of the best allowed one's; infinite if it is not allowed.
double regret(const ActionRule& rule, std::span<const float> probabilities, env::Action action);

}  // namespace barq::agent
