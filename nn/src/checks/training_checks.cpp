#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "barq/kernels/random.hpp"
#include "barq/nn/names.hpp"
#include "barq/nn/parameters.hpp"
#include "checks/layer_checks.hpp"
#include "checks/normal_draws.hpp"

namespace barq::nn {
namespace {

double plain_loss(const LossSpec& spec, const std::vector<double>& outputs, const float* targets, int wanted) {
  double sum = 0;
  for (std::size_t i = 0; i < spec.width; ++i) {
    const double error = std::abs(outputs[i] - targets[i]);
    if (spec.kind == LossKind::cross_entropy) {
      sum += std::exp(outputs[i]);
    } else if (spec.kind == LossKind::mse) {
      sum += error * error;
    } else {
      sum += error <= spec.delta ? error * error / 2 : spec.delta * (error - spec.delta / 2);
    }
  }
  if (spec.kind != LossKind::cross_entropy) return sum / static_cast<double>(spec.width);
  return wanted < 0 ? 0 : std::log(sum) - outputs[static_cast<std::size_t>(wanted)];
}

/// One agent's optimizer, value by value. The values from `trained` on are a layer's state.
struct PlainOptimizer {
  OptimizerSpec spec;
  OptimizerSettings settings;
  std::size_t trained;
  std::vector<double> online;
  std::vector<double> frozen = online;
  std::vector<double> first = std::vector<double>(trained);
  std::vector<double> second = first;
  std::vector<double> accumulated = first;
  std::uint32_t updates = 0;

  void update(const float* gradients) {
    for (std::size_t i = 0; i < trained; ++i) accumulated[i] += gradients[i] / static_cast<double>(spec.accumulate);
    if (++updates % spec.accumulate == 0) step();
    std::copy(gradients + trained, gradients + online.size(), &online[trained]);

    const bool started = updates > settings.sync_from;
    const bool due = started && settings.sync_every > 0 && (updates - settings.sync_from) % settings.sync_every == 0;
    const double share = started && settings.tau > 0 ? settings.tau : due || updates == settings.sync_from ? 1 : 0;
    for (std::size_t i = 0; i < online.size(); ++i) frozen[i] += share * (online[i] - frozen[i]);
  }

  void step() {
    const double norm = std::sqrt(std::inner_product(accumulated.begin(), accumulated.end(), accumulated.begin(), 0.0));
    const double clip = settings.clip_norm > 0 ? std::min(1.0, settings.clip_norm / (norm + 1e-6)) : 1;
    const double rate = settings.learning_rate * rate_share(settings.schedule, updates - 1);
    const double steps = updates / static_cast<double>(spec.accumulate);
    const double beta1 = settings.momentum;
    const double beta2 = settings.beta2;
    for (std::size_t i = 0; i < trained; ++i) {
      double gradient = clip * accumulated[i];
      accumulated[i] = 0;
      if (spec.kind == OptimizerKind::adamw) {
        online[i] *= 1 - rate * settings.weight_decay;
      } else {
        gradient += settings.weight_decay * online[i];
      }
      if (spec.kind == OptimizerKind::sgd) {
        first[i] = beta1 * first[i] + gradient;
        online[i] -= rate * first[i];
        continue;
      }
      first[i] = beta1 * first[i] + (1 - beta1) * gradient;
      second[i] = beta2 * second[i] + (1 - beta2) * gradient * gradient;
      online[i] -= rate * first[i] / (1 - std::pow(beta1, steps)) /
                   (std::sqrt(second[i] / (1 - std::pow(beta2, steps))) + settings.epsilon);
    }
  }
};

}  // namespace

kernels::Check check_loss(const kernels::Device& device, const LossSpec& spec) {
  constexpr std::size_t agents = 2;
  constexpr std::size_t items = 11;
  constexpr std::size_t trained = 9;
  constexpr double nudge = 1e-6;
  kernels::RandomStream random(2);
  const auto outputs = normal_draws(random, agents * items * spec.width);
  const auto targets = normal_draws(random, outputs.size());
  std::vector<std::int32_t> classes(agents * items, -1);
  std::generate(classes.begin() + 1, classes.end(),
                [&] { return random.below(static_cast<std::uint32_t>(spec.width)); });

  const Batch batch{
      .agents = agents, .outputs = {device, outputs}, .output_gradients = {device, agents * trained * spec.width}};
  const Loss loss(device, spec, batch);
  if (spec.kind == LossKind::cross_entropy) {
    loss.classes().write(classes);
  } else {
    loss.targets().write(targets);
  }
  kernels::Plan plan(device);
  loss.record(plan);
  plan.run();

  std::vector<double> losses;
  std::vector<double> gradients;
  for (std::size_t item = 0; item < classes.size(); ++item) {
    const float* first = &outputs[item * spec.width];
    const auto nudged = [&](std::size_t index, double by) {
      std::vector<double> values(first, first + spec.width);
      values[index] += by;
      return plain_loss(spec, values, &targets[item * spec.width], classes[item]);
    };
    losses.push_back(nudged(0, 0));
    for (std::size_t i = 0; item % items < trained && i < spec.width; ++i) {
      gradients.push_back((nudged(i, nudge) - nudged(i, -nudge)) / (2 * nudge * trained));
    }
  }
  constexpr std::array names{"mse", "huber", "cross-entropy"};
  return {names.at(static_cast<std::size_t>(spec.kind)),
          kernels::relative_error(loss.values().read(), losses) +
              kernels::relative_error(batch.output_gradients.read(), gradients),
          1e-5};
}

kernels::Check check_optimizer(const kernels::Device& device, const OptimizerSpec& spec,
                               std::span<const OptimizerSettings> settings) {
  constexpr std::size_t trained = 4144;  // more than one work-group's share
  constexpr int updates = 9;
  ParameterLayout layout;
  layout.add("weights", {trained}, {});
  layout.add_state("state", {16}, {});
  const std::size_t size = layout.size();
  kernels::RandomStream random(3);
  const auto start = normal_draws(random, settings.size() * size);
  const Weights weights{{device, start}, {device, start}, {device, start.size()}};
  kernels::Plan plan(device);
  Optimizer(device, layout, weights, spec, settings).record(plan);

  std::vector<PlainOptimizer> twins;
  for (std::size_t agent = 0; agent < settings.size(); ++agent) {
    twins.push_back({spec, settings[agent], trained, {&start[agent * size], &start[agent * size] + size}});
  }
  for (int update = 0; update < updates; ++update) {
    const auto gradients = normal_draws(random, start.size());
    weights.gradients.write(gradients);
    plan.run();
    for (std::size_t agent = 0; agent < twins.size(); ++agent) twins[agent].update(&gradients[agent * size]);
  }

  // Each part is judged by itself, so that large moves cannot hide the errors of small ones.
  double error = 0;
  const auto compare = [&](const kernels::Buffer<float>& found, const std::vector<double>& expected,
                           std::size_t agent) {
    for (const Parameter& part : layout.entries()) {
      const auto values = found.read(agent * size + part.offset, part.count);
      std::vector<double> moved(part.count);
      std::vector<double> wanted(part.count);
      for (std::size_t i = 0; i < part.count; ++i) {
        const double from = start[agent * size + part.offset + i];
        moved[i] = values[i] - from;
        wanted[i] = expected[part.offset + i] - from;
      }
      error += kernels::relative_error(moved, wanted);
    }
  };
  for (std::size_t agent = 0; agent < twins.size(); ++agent) {
    compare(weights.online, twins[agent].online, agent);
    compare(weights.frozen, twins[agent].frozen, agent);
  }
  return {std::string(names_of(spec.kind).at(static_cast<std::size_t>(spec.kind))), error, 1e-4};
}

}  // namespace barq::nn
