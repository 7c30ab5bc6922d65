// train_and_print SCENARIO_YAML cpu|portable
// Trains a scenario's network for its updates on random windows and classes, and prints as JSON all that
// tests/python/test_torch_parity.py needs to repeat that. It prints the second of two agents.
#include <cstdlib>
#include <iostream>
#include <nlohmann/json.hpp>
#include <string_view>
#include <vector>

#include "barq/kernels/random.hpp"
#include "barq/nn/loss.hpp"
#include "barq/nn/network.hpp"
#include "barq/nn/optimizer.hpp"
#include "config/load.hpp"

namespace {

using namespace barq;

constexpr std::size_t agents = 2;
constexpr std::size_t classes = 11;
constexpr std::size_t series_steps = 200;

template <typename T>
std::vector<T> second_agent(const kernels::Buffer<T>& buffer) {
  return buffer.read(buffer.size() / agents, buffer.size() / agents);
}

template <typename T, typename Draw>
void fill(const kernels::Buffer<T>& buffer, Draw draw) {
  std::vector<T> values(buffer.size());
  for (T& value : values) value = static_cast<T>(draw());
  buffer.write(values);
}

nlohmann::json by_name(const nn::ParameterLayout& layout, const kernels::Buffer<float>& arenas) {
  nlohmann::json named;
  for (const nn::Parameter& entry : layout.entries()) {
    named[entry.name] = {{"shape", entry.shape}, {"values", arenas.read(layout.size() + entry.offset, entry.count)}};
  }
  return named;
}

nlohmann::json train(const kernels::Device& device, const scenarios::Scenario& scenario) {
  nn::NetworkSpec spec = scenario.network_spec();
  spec.head.side_inputs = 3;
  spec.head.outputs = classes;
  const nn::ParameterLayout layout = nn::parameter_layout(spec);
  const nn::RowCounts rows{.trained = scenario.training.batch, .inferred = 3};
  const nn::Batch batch{.agents = agents,
                        .rows = rows,
                        .series = {device, series_steps * spec.features},
                        .window_ends = {device, agents * rows.total()},
                        .side_inputs = {device, agents * rows.total() * spec.head.side_inputs},
                        .outputs = {device, agents * rows.total() * classes},
                        .output_gradients = {device, agents * rows.trained * classes}};
  const nn::Weights weights{.online = {device, agents * layout.size()}, .gradients = {device, agents * layout.size()}};
  for (std::size_t i = 0; i < agents; ++i) weights.online.write(layout.initial_weights(i), i * layout.size());

  const auto engine = nn::make_engine(device, spec, batch, weights, nn::Precision::fp32);
  const nn::Loss loss(device, {nn::LossKind::cross_entropy, classes}, batch);
  const nn::Optimizer optimizer(device, layout, weights, scenario.training.optimizer,
                                std::vector(agents, scenario.training.optimizer_settings));
  kernels::Plan update(device);
  engine->record_forward(update);
  loss.record(update);
  engine->record_backward(update);
  optimizer.record(update);

  kernels::RandomStream random(scenario.seed);
  fill(batch.series, [&] { return random.normal(); });
  nlohmann::json run{{"series", batch.series.read()}, {"initial", by_name(layout, weights.online)}};
  for (std::size_t done = 0; done < scenario.training.updates; ++done) {
    fill(batch.window_ends,
         [&] { return spec.window - 1 + random.below(static_cast<std::uint32_t>(series_steps - spec.window)); });
    fill(batch.side_inputs, [&] { return random.normal(); });
    fill(loss.classes(), [&] { return random.below(classes); });
    update.run();
    run["updates"].push_back({{"ends", second_agent(batch.window_ends)},
                              {"sides", second_agent(batch.side_inputs)},
                              {"classes", second_agent(loss.classes())},
                              {"outputs", second_agent(batch.outputs)},
                              {"loss", loss.means().back()}});
    if (done == 0) run["gradients"] = by_name(layout, weights.gradients);
  }
  run["final"] = by_name(layout, weights.online);
  return run;
}

}  // namespace

int main(int count, char** arguments) {
  if (count != 3) {
    std::cerr << "usage: train_and_print SCENARIO_YAML cpu|portable\n";
    return 2;
  }
  kernels::register_nvidia_driver();
  const char* selector = std::getenv("BARQ_TEST_DEVICE");
  const auto style =
      std::string_view(arguments[2]) == "cpu" ? kernels::KernelStyle::cpu : kernels::KernelStyle::portable;
  std::cout << train(kernels::Device::open(selector == nullptr ? "" : selector, style),
                     scenarios::parse_scenario(arguments[1]));
}
