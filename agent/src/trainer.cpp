#include "trainer.hpp"

#include <fmt/format.h>

namespace barq::agent {
namespace {

nn::Weights starting_weights(const kernels::Device& device, const nn::ParameterLayout& layout,
                             std::span<const AgentSpec> specs) {
  const std::size_t count = specs.size() * layout.size();
  nn::Weights weights{{device, count}, {device, count}, {device, count}};
  for (std::size_t agent = 0; agent < specs.size() && !device.is_dry_run(); ++agent) {
    const std::vector<float>& given = specs[agent].initial_weights;
    if (!given.empty() && given.size() != layout.size()) {
      throw InputError(fmt::format("agent {} starts from {} weights, but its network has {}. Give weights for it",
                                   agent, given.size(), layout.size()));
    }
    weights.online.write(given.empty() ? layout.initial_weights(specs[agent].seed) : given, agent * layout.size());
  }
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
    if (settings.schedule.length == 0) settings.schedule.length = static_cast<std::uint32_t>(spec.training.updates);
  }
  return all;
}

std::vector<AgentData> agent_data_of(std::span<const AgentSpec> specs, std::span<const Support> supports,
                                     const Series& series) {
  std::vector<AgentData> all(specs.size());
  for (std::size_t i = 0; i < specs.size(); ++i) all[i] = to_agent_data(specs[i], supports[i], series.offsets[i]);
  return all;
}

}  // namespace

Trainer::Trainer(const kernels::Device& device, std::span<const History> histories, std::span<const AgentSpec> specs,
                 std::span<const Support> supports, std::span<const env::MarketSlot> slots)
    : agents(specs.size()),
      shape(shape_of(specs.front())),
      layout(nn::parameter_layout(shape.network)),
      series(upload_series(device, histories, specs)),
      weights(starting_weights(device, layout, specs)),
      best_weights(device, weights.online.size()),
      has_best(device, agents),
      batch(make_batch(device, shape.network.head, agents, training_rows(shape), series.values)),
      optimizer(device, layout, weights, shape.optimizer, optimizer_settings_of(specs)),
      learner(device, shape, agent_data_of(specs, supports, series)),
      actor(device, shape, slots),
      update(device) {
  kernels::Plan step(device);
  actor.record(step, batch, learner);
  for (std::size_t i = 0; i < shape.warmup_steps && !device.is_dry_run(); ++i) step.run();

  engine = nn::make_engine(device, shape.network, batch, weights, shape.precision, &warnings);
  engine->weights_changed();

  // The markets' rows share the batch's forward pass, so they act on the weights from before the step.
  engine->record_forward(update);
  learner.record(update, batch);
  engine->record_update(update, optimizer);
  update.append(step);
}

}  // namespace barq::agent
