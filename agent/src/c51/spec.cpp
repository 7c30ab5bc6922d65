#include "barq/agent/spec.hpp"

#include <algorithm>

#include "barq/kernels/plan.hpp"
#include "barq/nn/parameters.hpp"
#include "c51/device_data.hpp"

namespace barq::agent {

std::vector<PoolMember> members_of(const AgentSpec& spec) {
  return spec.pool.empty() ? std::vector<PoolMember>{{spec.history, spec.rules, spec.train, spec.validation}}
                           : spec.pool;
}

PopulationShape shape_of(const AgentSpec& spec) {
  const AgentSettings& agent = spec.agent;
  const std::size_t envs = std::max<std::size_t>(spec.training.envs, 1);
  const std::size_t ring_rows = std::max<std::size_t>(agent.replay.capacity / envs, 1);
  PopulationShape shape{
      .network = spec.network,
      .head = {agent.algorithm, agent.atoms, agent.dueling, spec.rules.has_stops()},
      .double_q = agent.double_q,
      .all_actions = agent.all_actions,
      .prioritised = agent.replay.prioritised,
      .batch = spec.training.batch,
      .envs = envs,
      .capacity = ring_rows * envs,
      .warmup_steps = std::clamp<std::size_t>(kernels::ceil_div(agent.replay.warmup, envs), 1, ring_rows),
      .precision = spec.training.precision,
      .optimizer = spec.training.optimizer,
      .learns_forecast = spec.learns_forecast};
  shape.network.head.side_inputs = shape.head.side_inputs();
  shape.network.head.outputs = shape.head.outputs();
  return shape;
}

double update_flops(const PopulationShape& shape) {
  const nn::RowCounts rows = training_rows(shape);
  return nn::forward_flops(shape.network, rows.variants) * static_cast<double>(rows.total() + 2 * rows.trained);
}

}  // namespace barq::agent
