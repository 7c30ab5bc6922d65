#include "checks/network_trial.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "barq/kernels/random.hpp"
#include "checks/normal_draws.hpp"
#include "engine/layer_engine.hpp"

namespace barq::nn {
namespace {

constexpr std::uint32_t trial_windows = 50;

// Larger than initial weights, and with biases and gains moved, so that every term matters.
std::vector<float> trial_weights(const ParameterLayout& layout, kernels::RandomStream& random) {
  std::vector<float> weights = layout.initial_weights(random.word());
  for (const Parameter& parameter : layout.entries()) {
    for (float& value : std::span(weights).subspan(parameter.offset, parameter.count)) {
      value = parameter.shape.size() > 1 ? 2 * value : value + 0.2F * static_cast<float>(random.normal());
    }
  }
  return weights;
}

NetworkTrial::Twin twin_of_spec(const NetworkSpec& spec) {
  return [spec](const plain::Rows& windows, const plain::Rows& sides, const plain::Arena& arena) {
    return plain::head(plain::encoder(windows, arena, spec), sides, arena, spec.head);
  };
}

}  // namespace

NetworkTrial::NetworkTrial(const NetworkSpec& spec, RowCounts rows, std::size_t agents, std::size_t first_agent)
    : NetworkTrial(build_network(spec), twin_of_spec(spec), rows, agents, first_agent) {}

NetworkTrial::NetworkTrial(Network network, Twin twin, RowCounts rows, std::size_t agents, std::size_t first_agent)
    : network_(std::move(network)),
      twin_(std::move(twin)),
      rows_(rows),
      row_outputs_(rows.variants * network_.outputs()) {
  const Shape window = network_.encoder.input_shape();
  kernels::RandomStream shared(0);
  series_ = normal_draws(shared, (window.steps + trial_windows - 1) * window.channels);
  for (std::size_t number = first_agent; number < first_agent + agents; ++number) {
    kernels::RandomStream random(number + 1);
    Agent agent{trial_weights(network_.layout, random), trial_weights(network_.layout, random),
                std::vector<std::int32_t>(rows.total()),
                normal_draws(random, rows.total() * rows.variants * network_.side_inputs),
                normal_draws(random, rows.trained * row_outputs_)};
    for (std::int32_t& end : agent.window_ends)
      end = static_cast<std::int32_t>(window.steps - 1 + random.below(trial_windows));
    agents_.push_back(std::move(agent));
  }
}

NetworkTrial::Results NetworkTrial::run(const kernels::Device& device, const kernels::Defines& overrides, int runs,
                                        Precision precision) const {
  const auto joined = [&]<typename T>(std::vector<T> Agent::*member) {
    std::vector<T> all;
    for (const Agent& agent : agents_) all.insert(all.end(), (agent.*member).begin(), (agent.*member).end());
    return kernels::Buffer<T>(device, all);
  };
  const Batch batch{agents_.size(),
                    rows_,
                    {device, series_},
                    joined(&Agent::window_ends),
                    joined(&Agent::side_inputs),
                    {device, agents_.size() * rows_.total() * row_outputs_},
                    joined(&Agent::output_gradients)};
  const Weights weights{
      joined(&Agent::online), joined(&Agent::frozen), {device, agents_.size() * network_.layout.size()}};
  const auto engine = make_layer_engine(device, network_, batch, weights, overrides, precision);
  kernels::Plan plan(device);
  engine->record_forward(plan);
  engine->record_backward(plan);
  for (int run = 0; run < runs; ++run) plan.run();
  return {batch.outputs.read(), weights.gradients.read()};
}

std::vector<kernels::Check> NetworkTrial::check(const std::string& name, const Results& results) const {
  std::vector<double> expected;
  double worst = 0;
  const std::size_t parameters = network_.layout.size();
  const std::size_t online_rows = rows_.trained + rows_.inferred;
  for (std::size_t index = 0; index < agents_.size(); ++index) {
    const Agent& agent = agents_[index];
    for (const auto& part : {twin_outputs(agent, arena(agent.online), 0, online_rows),
                             twin_outputs(agent, arena(agent.frozen), online_rows, rows_.frozen)}) {
      expected.insert(expected.end(), part.begin(), part.end());
    }
    const double error = gradient_error(agent, std::span(results.gradients).subspan(index * parameters, parameters));
    if (std::isnan(error) || error > worst) worst = error;
  }
  return {{name, kernels::relative_error(results.outputs, expected), 1e-5}, {name + " gradients", worst, 1e-4}};
}

plain::Arena NetworkTrial::arena(const std::vector<float>& weights) const {
  return {&network_.layout, {weights.begin(), weights.end()}};
}

std::vector<double> NetworkTrial::twin_outputs(const Agent& agent, const plain::Arena& weights, std::size_t first,
                                               std::size_t count) const {
  plain::Rows windows{count, network_.encoder.input_shape()};
  const std::size_t size = windows.shape.size();
  for (std::size_t row = 0; row < count; ++row) {
    const auto end = static_cast<std::size_t>(agent.window_ends[first + row] + 1) * windows.shape.channels;
    std::copy_n(&series_[end - size], size, &windows.values[row * size]);
  }
  plain::Rows sides{count, {rows_.variants, network_.side_inputs}};
  std::copy_n(agent.side_inputs.data() + first * sides.shape.size(), sides.values.size(), sides.values.begin());
  return twin_(windows, sides, weights).values;
}

// Along a random normal direction through one parameter, the error of the slope is about the norm of the gradient's
// error. That is compared with the gradient's norm, or where it all but vanishes, with a hundredth of the whole's.
double NetworkTrial::gradient_error(const Agent& agent, std::span<const float> gradients) const {
  constexpr double nudge = 1e-8;
  const auto norm = [](std::span<const float> values) {
    return std::sqrt(std::inner_product(values.begin(), values.end(), values.begin(), 0.0));
  };
  const double least_norm = std::max(norm(gradients) / 100, 1e-30);
  kernels::RandomStream random(7);
  double worst = 0;
  for (const Parameter& parameter : network_.layout.entries()) {
    const std::vector<float> direction = normal_draws(random, parameter.count);
    const auto objective = [&](double distance) {
      plain::Arena weights = arena(agent.online);
      for (std::size_t i = 0; i < parameter.count; ++i) weights.values[parameter.offset + i] += distance * direction[i];
      const std::vector<double> outputs = twin_outputs(agent, weights, 0, rows_.trained);
      return std::inner_product(outputs.begin(), outputs.end(), agent.output_gradients.begin(), 0.0);
    };
    const auto found = gradients.subspan(parameter.offset, parameter.count);
    const double slope = std::inner_product(found.begin(), found.end(), direction.begin(), 0.0);
    const double error =
        std::abs(slope - (objective(nudge) - objective(-nudge)) / (2 * nudge)) / std::max(norm(found), least_norm);
    if (std::isnan(error) || error > worst) worst = error;
  }
  return worst;
}

}  // namespace barq::nn
