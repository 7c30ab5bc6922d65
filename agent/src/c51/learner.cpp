#include "c51/learner.hpp"

#include <utility>

namespace barq::agent {

Learner::Learner(const kernels::Device& device, PopulationShape population_shape, std::span<const AgentData> agent_data)
    : shape(std::move(population_shape)),
      agents(device, agent_data),
      samples(device, agent_data.size() * shape.batch),
      tallies(device, agent_data.size() * shape.batch),
      expected_rewards(device, shape.learns_forecast ? samples.size() * (shape.all_actions ? 9 : 1) : 0) {}

void Learner::record(kernels::Plan& plan, const nn::Batch& batch) const {
  // For each next position, three actions and a target; and a row for each trained pair.
  const std::size_t variants = batch.rows.variants;
  const Teams teams(plan.device(), shape.head, variants * (env::action_count + 1 + variants), 8);
  plan.add(kernels::Program(plan.device(), "agent/loss.cl", teams.defines(shape)), "loss",
           teams.team_each(shape.batch, batch.agents),
           {agents, batch.outputs, samples, expected_rewards, batch.output_gradients, tallies});
}

}  // namespace barq::agent
