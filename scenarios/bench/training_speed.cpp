#include "bench/training_speed.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <chrono>

#include "barq/agent/population.hpp"

namespace barq::scenarios {
namespace {

constexpr const char* workload_without_network = R"(
seeds: 1
data: {synthetic: {kind: noise, bars: 50000}}
split: {validation: 0.01, test: 0.01}
features: {window: 32, set: [candle, volume, clock, rsi, cci, atr, macd]}
agent: {gamma: 0.99, atoms: 51, double_q: true, all_actions: false, replay: {capacity: 100000}}
training: {updates: 2000, batch: 128, envs: 16, optimizer: adamw, learning_rate: 0.0003, clip_norm: 10}
)";

double seconds_since_mark(std::chrono::steady_clock::time_point mark) {
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - mark).count();
}

double time_updates(const kernels::Device& device, const agent::Population& population, std::size_t updates) {
  const auto start = std::chrono::steady_clock::now();
  population.train(updates);
  device.finish();
  return seconds_since_mark(start);
}

/// Trains ever longer stretches until one lasts `seconds`, and gives its updates a second.
double warm_up_rate(const kernels::Device& device, const agent::Population& population, double seconds) {
  for (std::size_t updates = 1;; updates *= 2) {
    const double taken = time_updates(device, population, updates);
    if (taken >= seconds) return static_cast<double>(updates) / taken;
  }
}

std::vector<kernels::LaunchTime> by_label(const std::vector<kernels::LaunchTime>& launches) {
  std::vector<kernels::LaunchTime> sums;
  for (const kernels::LaunchTime& launch : launches) {
    const auto known = std::ranges::find(sums, launch.label, &kernels::LaunchTime::label);
    (known == sums.end() ? sums.emplace_back(kernels::LaunchTime{launch.label}) : *known).seconds += launch.seconds;
  }
  return sums;
}

std::vector<agent::AgentSpec> bench_specs(const Scenario& scenario, env::Range train) {
  std::vector<agent::AgentSpec> specs(scenario.seeds, {.network = scenario.network_spec(),
                                                       .agent = scenario.agent,
                                                       .training = scenario.training,
                                                       .rules = scenario.market,
                                                       .reward = scenario.reward,
                                                       .train = train});
  for (std::size_t i = 0; i < specs.size(); ++i) specs[i].seed = scenario.seed + i;
  return specs;
}

std::optional<std::string> obstacle_to(const kernels::Device& device, std::span<const agent::History> histories,
                                       std::span<const agent::AgentSpec> specs) {
  try {
    const std::size_t bytes = agent::Population::memory_need(device, histories, specs).device_bytes;
    if (bytes <= device.info().memory_bytes) return std::nullopt;
    return fmt::format("needs {:.1f} GB, more than the device holds", static_cast<double>(bytes) / 1e9);
  } catch (const InputError& too_large_a_buffer) {
    if (specs.size() == 1) throw;
    return too_large_a_buffer.what();
  }
}

}  // namespace

std::vector<std::string> reference_workloads() { return {"attention", "mlp"}; }

Scenario reference_workload(const std::string& name, const Overrides& overrides) {
  const std::string network = "network: {width: 64, heads: 4, blocks: 2, hidden: [128], head_width: 128, encoder: ";
  return parse_scenario(workload_without_network + network + name + "}\n", "the " + name + " workload", overrides);
}

TrainingSpeed measure_training(const kernels::Device& device, const Scenario& scenario, double seconds, bool profile) {
  if (!scenario.data.files.empty()) throw InputError("barq bench takes one symbol. Name it with data.file.");
  const env::Bars bars = scenario.data.synthetic ? env::make_synthetic(*scenario.data.synthetic, scenario.seed).bars
                                                 : env::read_bars(scenario.data.file, scenario.read_options()).bars;
  const env::Range train = env::make_splits(bars, scenario.split, scenario.features).front().train;
  const env::Features unscaled = env::compute_features(bars, scenario.features);
  const env::Features features = env::Scaler::fit(unscaled, train).apply(unscaled);
  const std::array histories{agent::History{&bars, &features}};
  const std::vector<agent::AgentSpec> specs = bench_specs(scenario, train);

  const auto start = std::chrono::steady_clock::now();
  TrainingSpeed speed{
      .agents = specs.size(), .features = features.count, .obstacle = obstacle_to(device, histories, specs)};
  if (speed.obstacle) return speed;

  const agent::Population population(device, histories, specs);
  time_updates(device, population, 1);
  speed.startup_seconds = seconds_since_mark(start);
  speed.kernels = population.engine_name();
  speed.launches = population.plan().launches();
  speed.device_bytes = device.allocated_bytes();
  speed.update_flops = agent::update_flops(population.shape());
  speed.warnings = population.warnings();

  const double rate = warm_up_rate(device, population, seconds / 10);
  speed.updates = std::max<std::size_t>(1, static_cast<std::size_t>(rate * seconds));
  speed.seconds = time_updates(device, population, speed.updates);
  if (profile) speed.profile = by_label(population.plan().profile(std::clamp<std::size_t>(speed.updates / 4, 1, 200)));

  for (const agent::Statistics& statistics : population.statistics()) {
    if (statistics.diverged) throw Error("An agent diverged and skipped its steps. Lower training.learning_rate.");
  }
  return speed;
}

}  // namespace barq::scenarios
