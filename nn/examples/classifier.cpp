// Trains a classifier with barq::nn alone. Each sequence of random symbols hides one of three words: which?
#include <algorithm>
#include <array>
#include <iostream>
#include <vector>

#include "barq/kernels/random.hpp"
#include "barq/nn/layers.hpp"
#include "barq/nn/loss.hpp"
#include "barq/nn/network.hpp"
#include "barq/nn/optimizer.hpp"

namespace nn = barq::nn;
namespace kernels = barq::kernels;

constexpr std::size_t length = 16;
constexpr std::size_t symbols = 26;
constexpr std::array<std::array<float, 3>, 3> words{{{0, 1, 2}, {2, 1, 0}, {1, 0, 2}}};

nn::Network make_classifier() {
  nn::Network network;
  network.encoder = nn::Sequence(nn::Shape{length, 1});
  nn::Sequence& layers = network.encoder;
  layers.add(nn::embedding(network.layout, "symbols", layers.output_shape(), symbols, 16));
  layers.add(nn::conv(network.layout, "conv", layers.output_shape(), {.kernel = 3}, {32, nn::Activation::relu}));
  layers.add(nn::max_pool(layers.output_shape(), length, length));
  layers.add(nn::dense(network.layout, "classes", layers.output_shape(), {.outputs = words.size()}));
  return network;
}

/// Fills the batch with new sequences and gives their classes.
std::vector<std::int32_t> draw_sequences(const nn::Batch& batch, kernels::RandomStream& random) {
  std::vector<float> series(batch.series.size());
  for (float& symbol : series) symbol = static_cast<float>(random.below(symbols));
  std::vector<std::int32_t> classes;
  for (std::size_t start = 0; start < series.size(); start += length) {
    const std::uint32_t word = random.below(words.size());
    std::copy(words[word].begin(), words[word].end(), &series[start + random.below(length - 2)]);
    classes.push_back(static_cast<std::int32_t>(word));
  }
  batch.series.write(series);
  return classes;
}

int main() {
  kernels::register_nvidia_driver();
  const kernels::Device device = kernels::Device::open();
  const nn::Network network = make_classifier();

  // The series holds the sequences end to end, and a row names its own by the last step.
  constexpr std::size_t rows = 64;
  std::vector<std::int32_t> ends(rows);
  for (std::size_t row = 0; row < rows; ++row) ends[row] = static_cast<std::int32_t>((row + 1) * length - 1);
  const nn::Batch batch{.rows = {.trained = rows},
                        .series = {device, rows * length},
                        .window_ends = {device, ends},
                        .outputs = {device, rows * words.size()},
                        .output_gradients = {device, rows * words.size()}};
  const nn::Weights weights{.online = {device, network.layout.initial_weights(1)},
                            .gradients = {device, network.layout.size()}};

  const auto engine = nn::make_engine(device, network, batch, weights);
  const nn::Loss loss(device, {nn::LossKind::cross_entropy, words.size()}, batch);
  const nn::Optimizer optimizer(device, network.layout, weights, {}, {{{.learning_rate = 0.01F}}});
  kernels::Plan predict(device);
  engine->record_forward(predict);
  kernels::Plan update = predict;
  loss.record(update);
  engine->record_update(update, optimizer);

  kernels::RandomStream random(1);
  for (int step = 1; step <= 300; ++step) {
    loss.classes().write(draw_sequences(batch, random));
    update.run();
    if (step % 100 == 0) std::cout << "update " << step << ": loss " << loss.means()[0] << '\n';
  }

  constexpr std::size_t tests = 16 * rows;
  std::size_t right = 0;
  for (std::size_t tested = 0; tested < tests; tested += rows) {
    const std::vector<std::int32_t> classes = draw_sequences(batch, random);
    predict.run();
    const std::vector<float> logits = batch.outputs.read();
    for (std::size_t row = 0; row < rows; ++row) {
      const float* first = &logits[row * words.size()];
      if (std::max_element(first, first + words.size()) - first == classes[row]) ++right;
    }
  }
  std::cout << right << " of " << tests << " new sequences are right\n";
  return right >= tests * 95 / 100 ? 0 : 1;
}
