#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "barq/nn/network.hpp"
#include "engine/launches.hpp"
#include "engine/ops.hpp"

namespace barq::nn {
namespace {

// `row` holds the last query and then every step's keys and values.
void append_attention_shares(const Op& mixing, std::span<const float> row, std::vector<float>& shares) {
  const std::size_t size = mixing.channels / mixing.heads;
  std::vector<double> scores(mixing.source_steps);
  for (std::size_t head = 0; head < mixing.heads; ++head) {
    const auto query = row.subspan(head * size, size);
    for (std::size_t step = 0; step < scores.size(); ++step) {
      const auto key = row.subspan((1 + 2 * step) * mixing.channels + head * size, size);
      scores[step] = mixing.scale * std::inner_product(query.begin(), query.end(), key.begin(), 0.0);
    }
    const double largest = *std::max_element(scores.begin(), scores.end());
    for (double& score : scores) score = std::exp(score - largest);
    const double total = std::accumulate(scores.begin(), scores.end(), 0.0);
    for (const double score : scores) shares.push_back(static_cast<float>(score / total));
  }
}

}  // namespace

AttentionWeights attention_weights(const kernels::Device& device, const NetworkSpec& spec,
                                   std::span<const float> weights, std::span<const float> windows) {
  const Network network = build_network(spec);
  const Shape window = network.encoder.input_shape();
  if (weights.size() != network.layout.size() || windows.size() % window.size() != 0) {
    throw InputError(fmt::format("attention needs {} weights and whole windows of {} values, but got {} and {}",
                                 network.layout.size(), window.size(), weights.size(), windows.size()));
  }
  const std::size_t rows = windows.size() / window.size();
  if (rows == 0) return {};
  std::vector<std::int32_t> ends(rows);
  for (std::size_t row = 0; row < rows; ++row) ends[row] = static_cast<std::int32_t>((row + 1) * window.steps - 1);
  Batch batch{.rows = {.inferred = rows}, .series = {device, windows}, .window_ends = {device, ends}};

  // Records the encoder, cuts it off at the last mixing, and makes that one's inputs the outputs.
  Graph graph{device, 1, network.layout.size(), {{.rows = rows}}};
  graph.needs_keys = true;
  const Pass pass(graph, 0);
  network.encoder.forward(pass, gather_windows(pass, window, batch));
  while (!graph.ops.empty() && graph.ops.back().kind != OP_ATTENTION) graph.ops.pop_back();
  if (graph.ops.empty()) return {};
  const Op mixing = graph.ops.back();
  graph.ops.pop_back();
  const std::size_t steps = mixing.source_steps;
  const auto channels = static_cast<std::ptrdiff_t>(mixing.channels);
  const Shape both{1 + 2 * steps, mixing.channels};
  const Tensor query = slice(pass, {mixing.inputs[0], {mixing.steps, mixing.channels}},
                             static_cast<std::ptrdiff_t>(mixing.steps - 1) * channels, both);
  const Tensor keys = slice(pass, {mixing.inputs[1], {2 * steps, mixing.channels}}, -channels, both);
  const Tensor joined = pass.add(query, keys);
  graph.value(joined.id) = batch_value(pass, SPACE_OUTPUTS, both.size(), rows);
  batch.outputs = {device, rows * both.size()};
  compile_graph(std::move(graph), batch, {.online = {device, weights}}).forward.run();

  const std::vector<float> values = batch.outputs.read();
  AttentionWeights result{mixing.heads, steps, {}};
  for (std::size_t row = 0; row < rows; ++row) {
    append_attention_shares(mixing, std::span(values).subspan(row * both.size(), both.size()), result.shares);
  }
  return result;
}

}  // namespace barq::nn
