// Trains a classifier with barq::nn alone. Each sequence of random symbols hides one of three words: which?
#include <algorithm>
#include <array>
#include <iostream>
#include <vector>

#include "barq/kernels/random.hpp"
#include "barq/nn/layers.hpp"
#include "barq/nn/trainer.hpp"

namespace nn = barq::nn;
namespace kernels = barq::kernels;

constexpr std::size_t length = 16;
constexpr std::size_t symbols = 26;
constexpr std::array<std::array<float, 3>, 3> words{{{0, 1, 2}, {2, 1, 0}, {1, 0, 2}}};

struct Examples {
  std::vector<float> inputs;
  std::vector<std::int32_t> classes;
};

Examples draw_examples(std::size_t count, kernels::RandomStream& random) {
  Examples drawn{std::vector<float>(count * length)};
  for (float& symbol : drawn.inputs) symbol = static_cast<float>(random.below(symbols));
  for (std::size_t example = 0; example < count; ++example) {
    const std::uint32_t word = random.below(words.size());
    std::copy(words[word].begin(), words[word].end(), &drawn.inputs[example * length + random.below(length - 2)]);
    drawn.classes.push_back(static_cast<std::int32_t>(word));
  }
  return drawn;
}

int main() {
  kernels::register_nvidia_driver();
  const kernels::Device device = kernels::Device::open();

  nn::Network network{.encoder = nn::Sequence(nn::Shape{length, 1})};
  nn::Sequence& layers = network.encoder;
  layers.add(nn::embedding(network.layout, "symbols", layers.output_shape(), symbols, 16));
  layers.add(nn::conv(network.layout, "conv", layers.output_shape(), {.kernel = 3}, {32, nn::Activation::relu}));
  layers.add(nn::max_pool(layers.output_shape(), length, length));
  layers.add(nn::dense(network.layout, "classes", layers.output_shape(), {.outputs = words.size()}));

  const nn::Trainer trainer(device, network, network.layout.initial_weights(1),
                            {.batch = 64, .rates = {.learning_rate = 0.01F}});
  kernels::RandomStream random(1);
  for (int step = 1; step <= 300; ++step) {
    const Examples batch = draw_examples(64, random);
    trainer.step(batch.inputs, batch.classes);
    if (step % 100 == 0) std::cout << "step " << step << ": loss " << trainer.loss() << '\n';
  }

  const Examples test = draw_examples(1000, random);
  const auto found = nn::Predictor(device, network, trainer.weights(), 64).classes(test.inputs);
  int right = 0;
  for (std::size_t i = 0; i < found.size(); ++i) right += found[i] == test.classes[i] ? 1 : 0;
  std::cout << right << " of 1000 new sequences are right\n";
  return right >= 950 ? 0 : 1;
}
