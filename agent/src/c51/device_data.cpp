#include "c51/device_data.hpp"

#include <algorithm>
#include <bit>
#include <vector>

namespace barq::agent {

// Checkpoints store these bytes.
static_assert(sizeof(AgentData) == 80 && sizeof(Sample) == 56 && sizeof(Transition) == 20);

env::Action ActionRule::best(std::span<const float> probabilities) const {
  env::Action found = env::Action::buy;
  double highest = 0;
  for (const env::Action action : env::every_action) {
    if (long_only && action == env::Action::sell) continue;
    const auto own = probabilities.subspan(static_cast<std::size_t>(action) * support.atoms, support.atoms);
    const double value = score(support, own, choice);
    if (action == env::Action::buy || value > highest) {
      found = action;
      highest = value;
    }
  }
  return found;
}

Chooser to_chooser(const ActionRule& rule) {
  return {static_cast<std::int32_t>(rule.choice.kind), static_cast<float>(rule.choice.cvar_alpha),
          static_cast<float>(-rule.support.vmin / rule.support.step()), rule.long_only ? 1 : 0};
}

ActionRule action_rule(const AgentSpec& spec, const Support& support) {
  return {support, {spec.agent.choice, spec.agent.cvar_alpha}, spec.rules.long_only};
}

AgentData to_agent_data(const AgentSpec& spec, const Support& support, std::int32_t series_offset) {
  const AgentSettings& agent = spec.agent;
  return {.seed = spec.seed,
          .chooser = to_chooser(action_rule(spec, support)),
          .series_offset = series_offset,
          .gamma = static_cast<float>(agent.gamma),
          .vmin = static_cast<float>(support.vmin),
          .atom_step = static_cast<float>(support.step()),
          .n_step = static_cast<std::uint32_t>(agent.n_step),
          .first_stage = static_cast<std::uint32_t>(agent.first_stage),
          .episode = static_cast<std::uint32_t>(spec.training.episode),
          .planned_updates = static_cast<std::uint32_t>(std::max<std::size_t>(spec.training.updates, 1)),
          .epsilon_start = static_cast<float>(agent.exploration.start),
          .epsilon_end = static_cast<float>(agent.exploration.end),
          .epsilon_updates = static_cast<std::uint32_t>(agent.exploration.updates),
          .alpha = static_cast<float>(agent.replay.alpha),
          .beta = static_cast<float>(agent.replay.beta)};
}

nn::RowCounts training_rows(const PopulationShape& shape) {
  return {.trained = shape.batch,
          .inferred = (shape.double_q ? shape.batch : 0) + shape.envs,
          .frozen = shape.batch,
          .variants = shape.all_actions ? env::action_count : 1};
}

nn::Batch make_batch(const kernels::Device& device, const nn::HeadSpec& head, std::size_t agents, nn::RowCounts rows,
                     kernels::Buffer<float> series) {
  const std::size_t states = agents * rows.total() * rows.variants;
  nn::Batch batch{.agents = agents,
                  .rows = rows,
                  .series = std::move(series),
                  .window_ends = {device, agents * rows.total()},
                  .side_inputs = {device, states * head.side_inputs},
                  .outputs = {device, states * head.outputs},
                  .output_gradients = {device, agents * rows.trained * rows.variants * head.outputs}};
  if (rows.variants > 1 && !device.is_dry_run()) {
    std::vector<float> positions(batch.side_inputs.size());
    for (std::size_t state = 0; state < states; ++state)
      positions[state * head.side_inputs + state % rows.variants] = 1;
    batch.side_inputs.write(positions);
  }
  return batch;
}

Teams::Teams(const kernels::Device& device, const ValueHead& head, std::size_t rows, std::size_t most) : head_(head) {
  if (device.style() == kernels::KernelStyle::cpu) {
    stride_ = kernels::round_up(head.atoms, 16);
    return;
  }
  constexpr std::size_t local_floats = 7 * 1024;  // 28 KiB; the kernels keep a little more beside their rows
  lanes_ = 8;
  stride_ = head.atoms | 1;  // odd, so that work-items on different rows read different banks
  count_ = std::bit_floor(std::clamp<std::size_t>(local_floats / (rows * stride_), 1, most));
}

kernels::Defines Teams::defines() const {
  return {{"ALGORITHM", static_cast<int>(head_.algorithm)},
          {"ATOMS", head_.atoms},
          {"DUELING", head_.dueling},
          {"TEAMS", count_},
          {"STRIDE", stride_}};
}

kernels::Defines Teams::defines(const PopulationShape& shape) const {
  kernels::Defines all = defines();
  all.insert({{"BATCH", shape.batch},
              {"ENVS", shape.envs},
              {"DOUBLE_Q", shape.double_q},
              {"FORECAST", shape.learns_forecast},
              {"VARIANTS", training_rows(shape).variants}});
  return all;
}

kernels::Grid Teams::team_each(std::size_t states, std::size_t agents) const {
  return {{kernels::ceil_div(states, count_), agents}, {count_ * lanes_}};
}

kernels::Grid Teams::group_each(std::size_t agents) const { return {{agents}, {count_ * lanes_}}; }

}  // namespace barq::agent
