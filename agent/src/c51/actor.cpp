#include "c51/actor.hpp"

namespace barq::agent {

PriorityTree::PriorityTree(std::size_t capacity) {
  constexpr std::size_t fan_out = 16;
  for (std::size_t width = fan_out; width < capacity; width *= fan_out) {
    first_leaf += width;
    ++levels;
  }
  size = first_leaf + kernels::round_up(capacity, fan_out);
}

Actor::Actor(const kernels::Device& device, const PopulationShape& shape, std::span<const env::MarketSlot> slots)
    : tables(device, slots),
      counters(device, slots.size()),
      markets(device, slots.size() * shape.envs),
      replay(device, slots.size() * shape.capacity),
      priorities(device, shape.prioritised ? slots.size() * PriorityTree(shape.capacity).size : 0) {}

void Actor::record(kernels::Plan& plan, const nn::Batch& batch, const Learner& learner) const {
  const PopulationShape& shape = learner.shape;
  const PriorityTree tree(shape.prioritised ? shape.capacity : 0);
  const Teams teams(plan.device(), shape.head, env::action_count, 16);
  kernels::Defines defines = teams.defines(shape);
  defines.insert({{"SIDE_INPUTS", shape.head.side_inputs()},
                  {"PRIORITISED", shape.prioritised},
                  {"TREE_LEVELS", tree.levels},
                  {"FIRST_LEAF", tree.first_leaf}});
  plan.add(kernels::Program(plan.device(), "agent/act.cl", defines), "act", teams.group_each(batch.agents),
           {learner.agents, tables.rules(), tables.bars(), batch.outputs, counters, markets, replay, priorities,
            learner.samples, batch.window_ends, batch.side_inputs, static_cast<std::int32_t>(shape.capacity),
            static_cast<std::int32_t>(tree.size), static_cast<std::uint32_t>(shape.warmup_steps)});
}

}  // namespace barq::agent
