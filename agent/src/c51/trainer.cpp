#include "c51/trainer.hpp"

#include <algorithm>
#include <mutex>

#include "base/parallel.hpp"
#include "c51/forecast_rewards.hpp"

namespace barq::agent {
namespace {

// Makes a new network forecast a narrow bell around a return of 0, nearly whatever it sees. From a flat forecast, the
// first thousand updates go into narrowing it, and often leave the head deaf to the encoder for good.
void calm_output_layer(std::vector<float>& weights, const nn::ParameterLayout& layout, const ValueHead& head,
                       const Support& support) {
  const auto values_of = [&](std::string_view name) {
    return std::span(weights).subspan(layout.at(name).offset, layout.at(name).count);
  };
  const std::span<float> bias = values_of("head.output.bias");
  if (std::any_of(bias.begin(), bias.end(), [](float value) { return value != 0; })) return;  // it has been trained
  for (float& weight : values_of("head.output.weight")) weight *= 0.1F;

  const double peak = std::clamp(0.0, support.vmin, support.vmax);
  const double deviation = std::max(support.output_unit(), support.step()) / 2;
  for (std::size_t i = head.dueling ? env::action_count * head.row() : 0; i < bias.size(); ++i) {
    const std::size_t atom = i % head.row();
    const double distance = (support.atom(atom) - peak) / deviation;
    const double level = (static_cast<double>(atom) + 0.5) / static_cast<double>(head.row());
    bias[i] = static_cast<float>(head.algorithm == Algorithm::c51
                                     ? std::max(-distance * distance / 2, -8.0)
                                     : (peak - support.centre()) / support.output_unit() + 2 * level - 1);
  }
}

nn::Weights starting_weights(const kernels::Device& device, const nn::ParameterLayout& layout, const ValueHead& head,
                             std::span<const AgentSpec> specs, std::span<const Support> supports) {
  const std::size_t count = specs.size() * layout.size();
  nn::Weights weights{{device, count}, {device, count}, {device, count}};
  std::mutex writing;
  // The trials of a study share their seeds, so the first agent with a seed draws for all.
  base::parallel_for(device.is_dry_run() ? 0 : specs.size(), [&](std::size_t first) {
    const std::uint64_t seed = specs[first].seed;
    if (std::ranges::count(specs.first(first), seed, &AgentSpec::seed) > 0) return;
    std::vector<float> drawn;
    for (std::size_t agent = first; agent < specs.size(); ++agent) {
      if (specs[agent].seed != seed) continue;
      if (drawn.empty() && specs[agent].initial_weights.empty()) drawn = layout.initial_weights(seed);
      std::vector<float> own = specs[agent].initial_weights.empty() ? drawn : specs[agent].initial_weights;
      layout.reseed(own, seed);
      calm_output_layer(own, layout, head, supports[agent]);
      const std::scoped_lock lock(writing);
      weights.online.write(own, agent * layout.size());
    }
  });
  weights.frozen.copy_from(weights.online);
  return weights;
}

std::vector<nn::OptimizerSettings> optimizer_settings_of(std::span<const AgentSpec> specs) {
  std::vector<nn::OptimizerSettings> all;
  for (const AgentSpec& spec : specs) {
    nn::OptimizerSettings& settings = all.emplace_back(spec.training.optimizer_settings);
    settings.sync_every = static_cast<std::uint32_t>(spec.agent.target.sync_every);
    settings.tau = static_cast<float>(spec.agent.target.tau);
    settings.sync_from = static_cast<std::uint32_t>(spec.agent.first_stage);
    const auto updates = static_cast<std::uint32_t>(std::max<std::size_t>(spec.training.updates, 1));
    if (settings.schedule.length == 0) settings.schedule.length = updates;
  }
  return all;
}

std::vector<AgentData> agent_data_of(std::span<const History> histories, std::span<const AgentSpec> specs,
                                     std::span<const Support> supports, std::span<const env::MarketSlot> slots,
                                     std::span<const env::Range> pools, const Series& series) {
  std::vector<AgentData> all(specs.size());
  for (std::size_t i = 0; i < specs.size(); ++i) {
    all[i] = to_agent_data(specs[i], supports[i], series.offsets[i]);
    if (!specs[i].learns_forecast) continue;
    all[i].mean_unit =
        mean_error_unit(histories, specs[i], slots.subspan(pools[i].begin, pools[i].size()), supports[i]);
  }
  return all;
}

}  // namespace

Trainer::Trainer(const kernels::Device& device, std::span<const History> histories, std::span<const AgentSpec> specs,
                 std::span<const Support> supports, std::span<const env::MarketSlot> slots,
                 std::span<const env::Range> pools)
    : agents(specs.size()),
      shape(shape_of(specs.front())),
      layout(nn::parameter_layout(shape.network)),
      series(upload_series(device, histories, specs)),
      weights(starting_weights(device, layout, shape.head, specs, supports)),
      best_weights(device, weights.online.size()),
      has_best(device, agents),
      batch(make_batch(device, shape.network.head, agents, training_rows(shape), series.values)),
      optimizer(device, layout, weights, shape.optimizer, optimizer_settings_of(specs)),
      learner(device, shape, agent_data_of(histories, specs, supports, slots, pools, series)),
      actor(device, shape, slots, pools),
      update(device) {
  kernels::Plan step(device);
  actor.record(step, batch, learner, series.expected_moves);
  step.run();

  engine = nn::make_engine(device, shape.network, batch, weights, shape.precision, &warnings);
  engine->weights_changed();

  // The markets' rows share the batch's forward pass, so they act on the weights from before the step.
  engine->record_forward(update);
  learner.record(update, batch);
  engine->record_update(update, optimizer);
  update.append(step);
}

}  // namespace barq::agent
