#include "tensor_core/checks.hpp"

#include <array>
#include <cmath>
#include <numeric>
#include <utility>

#include "barq/kernels/random.hpp"
#include "barq/nn/parameters.hpp"
#include "checks/normal_draws.hpp"
#include "engine/layer_engine.hpp"
#include "tensor_core/engine.hpp"

namespace barq::nn::tensor_core {
namespace {

std::vector<float> disturbed_weights(const ParameterLayout& layout, std::size_t agents, std::uint64_t seed) {
  std::vector<float> all;
  for (std::size_t agent = 0; agent < agents; ++agent) {
    std::vector<float> weights = layout.initial_weights(seed + agent);
    kernels::RandomStream random(seed + agent, 1);
    for (const Parameter& entry : layout.entries()) {
      if (entry.initial.kind != Initial::Kind::constant || !entry.trained) continue;
      for (std::size_t i = 0; i < entry.count; ++i)
        weights[entry.offset + i] += static_cast<float>(0.1 * random.normal());
    }
    all.insert(all.end(), weights.begin(), weights.end());
  }
  return all;
}

/// Ones wherever a backward pass must write.
std::vector<float> stale_gradients(const ParameterLayout& layout, std::size_t agents) {
  std::vector<float> gradients(agents * layout.size());
  for (std::size_t first = 0; first < gradients.size(); first += layout.size()) {
    for (const Parameter& entry : layout.entries())
      std::ranges::fill(std::span(gradients).subspan(first + entry.offset, entry.count), entry.trained ? 1.0F : 0.0F);
  }
  return gradients;
}

/// Replaces logits by the gradient of their cross-entropy with a bell whose centre varies from row to row.
void to_loss_gradient(std::span<float> logits, kernels::RandomStream& random) {
  const auto count = static_cast<double>(logits.size());
  const double centre = count * (0.5 + 0.05 * random.normal());
  std::vector<double> wanted(logits.size());
  for (std::size_t i = 0; i < logits.size(); ++i) {
    wanted[i] = std::exp(-0.5 * std::pow((static_cast<double>(i) - centre) / (0.125 * count), 2));
    logits[i] = std::exp(logits[i]);
  }
  const double wanted_total = std::accumulate(wanted.begin(), wanted.end(), 0.0);
  const double total = std::accumulate(logits.begin(), logits.end(), 0.0);
  for (std::size_t i = 0; i < logits.size(); ++i)
    logits[i] = static_cast<float>(logits[i] / total - wanted[i] / wanted_total);
}

}  // namespace

ComparisonCase::ComparisonCase(const kernels::Device& device, const NetworkSpec& network, std::size_t agents,
                               const RowCounts& rows)
    : spec(network) {
  constexpr std::uint32_t windows = 4000;
  kernels::RandomStream random(7);
  const std::size_t head_rows = agents * rows.total() * rows.variants;
  std::vector<std::int32_t> ends(agents * rows.total());
  for (std::int32_t& end : ends) end = static_cast<std::int32_t>(spec.window - 1 + random.below(windows));
  kernels::RandomStream series(8);
  kernels::RandomStream sides(9);
  batch = {.agents = agents,
           .rows = rows,
           .series = {device, normal_draws(series, (spec.window - 1 + windows) * spec.features)},
           .window_ends = {device, ends},
           .side_inputs = {device, normal_draws(sides, head_rows * spec.head.side_inputs)},
           .outputs = {device, head_rows * spec.head.outputs},
           .output_gradients = {device, agents * rows.trained * rows.variants * spec.head.outputs}};
  const ParameterLayout layout = parameter_layout(spec);
  weights = {.online = {device, disturbed_weights(layout, agents, 1000)},
             .frozen = {device, disturbed_weights(layout, agents, 2000)},
             .gradients = {device, agents * layout.size()}};
}

PassResult run_passes(const kernels::Device& device, const ComparisonCase& inputs, const Engine& engine) {
  const Batch& batch = inputs.batch;
  batch.outputs.zero();
  const ParameterLayout layout = parameter_layout(inputs.spec);
  inputs.weights.gradients.write(stale_gradients(layout, batch.agents));
  kernels::Plan forward(device);
  engine.record_forward(forward);
  forward.run();
  PassResult result{.outputs = batch.outputs.read()};
  if (batch.rows.trained == 0) return result;

  const std::size_t outputs = inputs.spec.head.outputs;
  const std::size_t trained = batch.rows.trained * batch.rows.variants * outputs;
  kernels::RandomStream random(10);
  for (std::size_t agent = 0; agent < batch.agents; ++agent) {
    const auto first =
        result.outputs.begin() + static_cast<std::ptrdiff_t>(agent * (result.outputs.size() / batch.agents));
    std::vector<float> gradients(first, first + static_cast<std::ptrdiff_t>(trained));
    for (std::size_t at = 0; at < trained; at += outputs)
      to_loss_gradient(std::span(gradients).subspan(at, outputs), random);
    batch.output_gradients.write(gradients, agent * trained);
  }
  kernels::Plan backward(device);
  engine.record_backward(backward);
  backward.run();
  result.gradients = inputs.weights.gradients.read();
  for (std::size_t first = 0; first < result.gradients.size(); first += layout.size()) {
    for (const Parameter& entry : layout.entries()) {
      for (std::size_t i = 0; !entry.trained && i < entry.count; ++i)
        result.states.push_back(std::exchange(result.gradients[first + entry.offset + i], 0.0F));
    }
  }
  return result;
}

std::vector<kernels::Check> check_engine(const kernels::Device& device) {
  if (!has_tensor_cores(device.info())) return {};
  constexpr double tolerance = 2e-2;
  const HeadSpec head{.side_inputs = 3, .hidden = {128}, .outputs = 153};
  const std::vector<std::pair<std::string, NetworkSpec>> networks{
      {"attention", {.window = 32, .features = 12, .encoder = {.width = 64}, .head = head}},
      {"attention, dropout", {.window = 32, .features = 12, .encoder = {.width = 64, .dropout = 0.1}, .head = head}},
      {"attention, window 20", {.window = 20, .features = 9, .encoder = {.width = 32, .blocks = 3}, .head = head}},
      {"attention, window 128", {.window = 128, .features = 14, .encoder = {.width = 128}, .head = head}},
      {"mlp", {.window = 32, .features = 12, .encoder = {.kind = EncoderKind::mlp, .width = 64}, .head = head}}};

  std::vector<kernels::Check> checks{check_instructions(device)};
  for (const auto& [name, network] : networks) {
    const NetworkSpec& spec = network;  // clang 14's lambdas cannot capture a structured binding
    const ComparisonCase inputs(device, spec, 4, {.trained = 128, .inferred = 144, .frozen = 128});
    const PassResult expected =
        run_passes(device, inputs, *make_layer_engine(device, spec, inputs.batch, inputs.weights));
    const auto within = [&](std::size_t budget, std::size_t units) {
      const std::array budgets{budget, least_local_budget};
      return run_passes(device, inputs,
                        *tensor_core::make_engine(device, spec, inputs.batch, inputs.weights, budgets, units));
    };
    const kernels::DeviceInfo& info = device.info();
    const PassResult found = within(info.local_memory_bytes, info.compute_units);
    checks.push_back(
        {"tensor-core " + name + ": outputs", kernels::relative_error(found.outputs, expected.outputs), tolerance});
    checks.push_back({"tensor-core " + name + ": gradients",
                      kernels::relative_error(found.gradients, expected.gradients), tolerance});
    // A few agents on a few compute units are tiled as a large population is.
    constexpr std::size_t few_units = 8;
    checks.push_back({"tensor-core " + name + ": the same in a crowd",
                      kernels::relative_error(within(info.local_memory_bytes, few_units).gradients, found.gradients),
                      0});
    checks.push_back({"tensor-core " + name + ": the same within 48 KiB",
                      kernels::relative_error(within(least_local_budget, few_units).gradients, found.gradients), 0});
  }
  return checks;
}

}  // namespace barq::nn::tensor_core
