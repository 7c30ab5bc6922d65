#include "barq/nn/optimizer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <string_view>
#include <utility>

#include "barq/kernels/error.hpp"
#include "barq/nn/parameters.hpp"

namespace barq::nn {
namespace {

// Checkpoints store these bytes.
static_assert(sizeof(OptimizerSettings) == 64 && sizeof(OptimizerState) == 48);

/// How one agent's values are shared among work-groups. It ignores the population, so that sums keep their order.
struct UpdateShares {
  std::size_t group = 0;    // work-items
  std::size_t vectors = 0;  // of an agent
  std::size_t span = 0;     // vectors a work-group takes
  std::size_t parts = 0;    // work-groups an agent

  UpdateShares(const kernels::Device& device, std::size_t parameters) {
    const bool cpu = device.style() == kernels::KernelStyle::cpu;
    const std::size_t lanes = !cpu ? 4 : device.info().vector_width >= 16 ? 16 : 8;
    const std::size_t least_span = cpu ? 256 : 512;
    const std::size_t most_parts = cpu ? 64 : 1024;
    group = cpu ? 1 : 256;
    vectors = parameters / lanes;
    span = kernels::round_up(std::max(least_span, kernels::ceil_div(vectors, most_parts)), group);
    parts = kernels::ceil_div(vectors, span);
  }

  kernels::Grid grid(std::size_t agents) const { return {{parts, agents}, {group}}; }
};

void check_optimizer_settings(const OptimizerSettings& settings, std::size_t agent) {
  const auto require = [&](std::string_view name, double value, bool holds, std::string_view range) {
    if (holds && std::isfinite(value)) return;
    throw InputError(fmt::format("the optimizer's {} is {:g} for agent {}. Make it {}", name, value, agent, range));
  };
  const auto at_least_zero = [&](std::string_view name, float value) { require(name, value, value >= 0, "0 or more"); };
  const auto share = [&](std::string_view name, float value) {
    require(name, value, value >= 0 && value <= 1, "between 0 and 1");
  };
  const auto decay = [&](std::string_view name, float value) {
    require(name, value, value >= 0 && value < 1, "at least 0 and below 1");
  };
  at_least_zero("learning_rate", settings.learning_rate);
  at_least_zero("weight_decay", settings.weight_decay);
  at_least_zero("clip_norm", settings.clip_norm);
  decay("momentum", settings.momentum);
  decay("beta2", settings.beta2);
  share("tau", settings.tau);
  share("schedule.factor", settings.schedule.factor);
  share("schedule.floor", settings.schedule.floor);
  require("epsilon", settings.epsilon, settings.epsilon > 0, "more than 0");
  const Schedule& schedule = settings.schedule;
  require("schedule.every", schedule.every, schedule.kind != ScheduleKind::step || schedule.every > 0, "1 or more");
  require("schedule.length", schedule.length, schedule.kind != ScheduleKind::cosine || schedule.length > 0,
          "the number of updates over which the rate falls");
}

/// -1 on the values that layers keep as state; empty when there are none.
std::vector<std::int32_t> untrained_mask(const ParameterLayout& layout) {
  std::vector<std::int32_t> mask;
  for (const Parameter& parameter : layout.entries()) {
    if (parameter.trained) continue;
    mask.resize(layout.size());
    std::fill_n(mask.begin() + static_cast<std::ptrdiff_t>(parameter.offset), parameter.count, -1);
  }
  return mask;
}

}  // namespace

Optimizer::Optimizer(const kernels::Device& device, const ParameterLayout& layout, Weights weights,
                     const OptimizerSpec& spec, std::span<const OptimizerSettings> settings)
    : spec_(spec), parameters_(layout.size()), weights_(std::move(weights)) {
  const std::size_t count = settings.size() * parameters_;
  if (count == 0 || weights_.online.size() != count || weights_.gradients.size() != count ||
      (!weights_.frozen.empty() && weights_.frozen.size() != count)) {
    throw InputError(
        fmt::format("the optimizer has settings for {} agents of {} parameters, but {} weights and {} gradients. "
                    "Give it one entry of settings for each agent",
                    settings.size(), parameters_, weights_.online.size(), weights_.gradients.size()));
  }
  if (spec.accumulate == 0) throw InputError("the optimizer's accumulate is 0. Make it 1 or more");
  for (std::size_t agent = 0; agent < settings.size(); ++agent) check_optimizer_settings(settings[agent], agent);

  buffers_.settings = {device, settings};
  buffers_.states = {device, std::vector<OptimizerState>(settings.size())};
  buffers_.first_moments = {device, count};
  if (spec.kind != OptimizerKind::sgd) buffers_.second_moments = {device, count};
  if (spec.accumulate > 1) buffers_.accumulated = {device, count};
  buffers_.squares = {device, settings.size() * UpdateShares(device, parameters_).parts};
  if (const auto mask = untrained_mask(layout); !mask.empty()) buffers_.untrained = {device, mask};
}

kernels::Defines Optimizer::defines() const {
  return {{"OPTIMIZER_KIND", static_cast<int>(spec_.kind)},
          {"OPTIMIZER_ACCUMULATE", spec_.accumulate},
          {"OPTIMIZER_FOLLOWS", !weights_.frozen.empty()},
          {"OPTIMIZER_KEEPS_STATE", !buffers_.untrained.empty()}};
}

void Optimizer::record(kernels::Plan& plan) const {
  record_norms(plan);
  record_step(plan);
}

void Optimizer::record_norms(kernels::Plan& plan) const {
  const UpdateShares shares(plan.device(), parameters_);
  plan.add({plan.device(), "nn/optimizer.cl", defines()}, "optimizer_norms", shares.grid(agents()),
           {buffers_.settings, buffers_.states, weights_.gradients, buffers_.accumulated, buffers_.untrained,
            buffers_.squares, static_cast<std::int32_t>(shares.vectors), static_cast<std::int32_t>(shares.span)});
}

void Optimizer::record_step(kernels::Plan& plan) const {
  const UpdateShares shares(plan.device(), parameters_);
  plan.add({plan.device(), "nn/optimizer.cl", defines()}, "optimizer_step", shares.grid(agents()),
           {buffers_.settings, buffers_.states, weights_.gradients, buffers_.accumulated, buffers_.untrained,
            buffers_.squares, weights_.online, weights_.frozen, buffers_.first_moments, buffers_.second_moments,
            static_cast<std::int32_t>(shares.vectors), static_cast<std::int32_t>(shares.span)});
}

void Optimizer::stop(std::size_t agent) const {
  auto state = buffers_.states.read(agent, 1);
  state.front().stopped = 1;
  buffers_.states.write(state, agent);
}

void Optimizer::observe_score(std::size_t agent, double score) const {
  const Schedule schedule = buffers_.settings.read(agent, 1).front().schedule;
  if (schedule.kind != ScheduleKind::plateau) return;
  auto state = buffers_.states.read(agent, 1);
  state.front().plateau.observe(schedule, score);
  buffers_.states.write(state, agent);
}

std::vector<kernels::RawBuffer> Optimizer::state_buffers() const {
  std::vector<kernels::RawBuffer> kept{buffers_.states, buffers_.first_moments, buffers_.second_moments,
                                       buffers_.accumulated};
  std::erase_if(kept, [](const kernels::RawBuffer& buffer) { return buffer.empty(); });
  return kept;
}

}  // namespace barq::nn
