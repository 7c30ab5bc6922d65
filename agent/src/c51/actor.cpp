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

Actor::Actor(const kernels::Device& device, const PopulationShape& shape, std::span<const env::MarketSlot> slots,
             std::span<const env::Range> pools)
    : tables(device, slots),
      slot_ranges(device, pools.empty() ? slots.size() : pools.size()),
      starts(device, slots.size()),
      counters(device, slot_ranges.size()),
      markets(device, slot_ranges.size() * shape.envs),
      replay(device, slot_ranges.size() * shape.capacity),
      priorities(device, shape.prioritised ? slot_ranges.size() * PriorityTree(shape.capacity).size : 0) {
  std::vector<SlotRange> ranges;
  std::vector<std::int32_t> counts(slots.size());
  for (std::size_t agent = 0; agent < slot_ranges.size(); ++agent) {
    const env::Range pool = pools.empty() ? env::Range{agent, agent + 1} : pools[agent];
    ranges.push_back({static_cast<int>(pool.begin), static_cast<int>(pool.size())});
    for (std::size_t slot = pool.begin; slot < pool.end; ++slot) {
      counts[slot] =
          (slot > pool.begin ? counts[slot - 1] : 0) + static_cast<std::int32_t>(slots[slot].range.size() - 1);
    }
  }
  slot_ranges.write(ranges);
  starts.write(counts);
}

void Actor::record(kernels::Plan& plan, const nn::Batch& batch, const Learner& learner,
                   const kernels::Buffer<float>& expected_moves) const {
  const PopulationShape& shape = learner.shape;
  const PriorityTree tree(shape.prioritised ? shape.capacity : 0);
  const Teams teams(plan.device(), shape.head, env::action_count, 16);
  kernels::Defines defines = teams.defines(shape);
  defines.insert({{"SIDE_INPUTS", shape.head.side_inputs()},
                  {"PRIORITISED", shape.prioritised},
                  {"TREE_LEVELS", tree.levels},
                  {"FIRST_LEAF", tree.first_leaf}});
  plan.add(kernels::Program(plan.device(), "agent/act.cl", defines), "act", teams.group_each(batch.agents),
           {learner.agents, slot_ranges, starts, tables.rules(), tables.bars(), batch.outputs, counters, markets,
            replay, priorities, learner.samples, expected_moves, learner.expected_rewards, batch.window_ends,
            batch.side_inputs, static_cast<std::int32_t>(shape.capacity), static_cast<std::int32_t>(tree.size),
            static_cast<std::uint32_t>(shape.warmup_steps)});
}

}  // namespace barq::agent
