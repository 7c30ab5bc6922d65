#include <memory>
#include <vector>

#include "barq/nn/trainer.hpp"
#include "checks/layer_checks.hpp"
#include "plain_twins.hpp"
#include "support/catch.hpp"
#include "support/device.hpp"

namespace barq::nn {
namespace {

kernels::Device device_of_each_style() {
  return test::device(GENERATE(kernels::KernelStyle::cpu, kernels::KernelStyle::portable));
}

void require_match(const kernels::Device& device, const LayerAndTwin& layer, std::size_t channels = 16) {
  for (const kernels::Check& check : check_layer(device, layer, channels)) {
    INFO(check.name << " in the style " << to_string(device.style()));
    CHECK(check.error <= check.tolerance);
  }
}

constexpr ImageShape test_image{5, 4, 16};
constexpr Shape test_pixels{20, 3};

LayerAndTwin pool_2d_and_twin(const ImageTaps& taps, bool largest) {
  return {.name = "2-D pool",
          .make = [=](auto&, Shape) { return (largest ? max_pool_2d : average_pool_2d)(test_image, taps); },
          .twin = [=](const auto& rows, const auto&) { return plain::pool_2d(rows, test_image, taps, largest); },
          .input = test_pixels};
}

// A block of a ResNet that halves the image.
LayerAndTwin halving_block() {
  constexpr ImageTaps body_taps{3, 2, 1};
  constexpr ImageTaps shortcut_taps{1, 2, 0};
  const auto make = [=](ParameterLayout& layout, Shape input) {
    Sequence body(input);
    body.add(conv_2d(layout, "conv", test_image, body_taps, {.outputs = 16, .bias = false}));
    body.add(batch_norm(layout, "norm", body.output_shape()));
    Sequence shortcut(input);
    shortcut.add(conv_2d(layout, "shortcut", test_image, shortcut_taps, {.outputs = 16}));
    shortcut.add(dropout(layout, "drop", shortcut.output_shape(), 0.2));
    auto block = std::make_shared<Sequence>(input);
    block->add(residual(body, shortcut));
    block->add(activation(block->output_shape(), Activation::silu));
    return block;
  };
  const auto twin = [=](const plain::Rows& rows, const plain::Arena& arena) {
    const auto body = plain::batch_norm(plain::conv_2d(rows, arena, "conv", test_image, body_taps), arena, "norm");
    const auto shortcut = plain::conv_2d(rows, arena, "shortcut", test_image, shortcut_taps);
    return plain::activation(plain::summed(body, plain::dropout(shortcut, arena, "drop", 0.2)), Activation::silu);
  };
  return {.name = "halving block", .make = make, .twin = twin, .input = test_pixels, .weight_scale = 0.5F};
}

constexpr std::size_t test_tokens = 5;
constexpr std::size_t test_places = 9;

SelfAttentionSettings grouped_rotary() {
  return {.heads = 4, .key_heads = 2, .key_size = 8, .bias = false, .rotary_base = 100};
}

Sequence small_decoder(ParameterLayout& layout, Shape input, const std::shared_ptr<KeyValueCache>& cache = {}) {
  SelfAttentionSettings settings = grouped_rotary();
  settings.cache = cache;
  Sequence layers(input);
  layers.add(embedding(layout, "table", input, test_tokens, 16));
  const Shape stream = layers.output_shape();
  layers.add(learned_positions(layout, "places", stream, test_places, cache));
  Sequence block(stream);
  block.add(rms_norm(layout, "norm", stream, 0.01F));
  block.add(self_attention(layout, "attention", stream, settings));
  block.add(dropout(layout, "drop", stream, 0.1));
  block.add(gated_feed_forward(layout, "units", stream, {.outputs = 11, .activation = Activation::silu}));
  layers.add(checkpointed(block));
  layers.add(tied_dense(layout, "table", stream));
  return layers;
}

LayerAndTwin decoder_and_twin() {
  const auto twin = [](const plain::Rows& ids, const plain::Arena& arena) {
    plain::Rows rows = plain::learned_positions(plain::embedding(ids, arena, "table"), arena, "places");
    rows = plain::grouped_attention(plain::rms_norm(rows, arena, "norm", 0.01F), arena, "attention", grouped_rotary());
    rows = plain::gated_feed_forward(plain::dropout(rows, arena, "drop", 0.1), arena, "units", Activation::silu);
    return plain::tied_dense(rows, arena, "table");
  };
  return {"decoder", [](auto& layout, Shape input) { return std::make_shared<Sequence>(small_decoder(layout, input)); },
          twin,      true,
          {7, 1},    0.5F};
}

TEST_CASE("image layers match their plain twins", "[general]") {
  const kernels::Device device = device_of_each_style();
  require_match(device, pool_2d_and_twin({3, 2, 1}, true));
  require_match(device, pool_2d_and_twin({2, 3, 0}, true));
  require_match(device, pool_2d_and_twin({3, 1, 1}, false));
  require_match(device, halving_block());
}

TEST_CASE("a checkpointed decoder with tied weights matches its plain twin", "[general]") {
  require_match(device_of_each_style(), decoder_and_twin());
}

TEST_CASE("image and transformer layers run clean in the portable style", "[general][oclgrind]") {
  const kernels::Device device = test::device(kernels::KernelStyle::portable);
  require_match(device, pool_2d_and_twin({3, 2, 1}, true));
  require_match(device, decoder_and_twin());
}

TEST_CASE("grouped keys of odd size match their twin without rotation or mask", "[general]") {
  const SelfAttentionSettings settings{.heads = 3, .key_heads = 1, .key_size = 5, .causal = false};
  require_match(
      test::device(),
      {.name = "grouped keys",
       .make = [&](auto& layout, Shape input) { return self_attention(layout, "mix", input, settings); },
       .twin = [&](auto& rows, auto& arena) { return plain::grouped_attention(rows, arena, "mix", settings); },
       .weight_scale = 0.4F});
}

TEST_CASE("batch norm over many lines matches its twin", "[general][slow]") {
  require_match(test::device(),
                {.name = "long batch norm",
                 .make = [](auto& layout, Shape input) { return batch_norm(layout, "norm", input); },
                 .twin = [](const auto& rows, const auto& arena) { return plain::batch_norm(rows, arena, "norm"); },
                 .input = {1700, 1}},
                4);
}

TEST_CASE("a key/value cache gives the outputs of the whole sequence, a few steps at a time", "[general]") {
  const kernels::Device device = device_of_each_style();
  const auto decoder = [](std::size_t steps, const std::shared_ptr<KeyValueCache>& cache) {
    Network network;
    network.encoder = small_decoder(network.layout, {steps, 1}, cache);
    return network;
  };
  const Network whole = decoder(test_places, {});
  const kernels::Buffer<float> weights(device, test::normal_values(whole.layout.size(), 1, 0.5));
  const std::vector<float> ids{0, 4, 2, 2, 1, 3, 0, 1, 4, 3, 3, 1, 0, 2, 4, 4, 1, 0};
  const std::vector<float> expected = Predictor(device, whole, weights, 2).outputs(ids);

  const auto cache = std::make_shared<KeyValueCache>(device, test_places);
  std::vector<float> found(expected.size());
  std::size_t first = 0;
  for (const std::size_t steps : {4, 1, 3, 1}) {
    std::vector<float> news;
    for (std::size_t i = 0; i < 2 * steps; ++i) news.push_back(ids[i / steps * test_places + first + i % steps]);
    cache->seek(first, steps);
    const std::vector<float> outputs = Predictor(device, decoder(steps, cache), weights, 2).outputs(news);
    const std::size_t size = steps * test_tokens;
    for (std::size_t row = 0; row < 2; ++row) {
      std::copy_n(&outputs[row * size], size, &found[(row * test_places + first) * test_tokens]);
    }
    first += steps;
  }
  CHECK(kernels::relative_error(found, expected) < 1e-5);
  CHECK_THROWS_WITH(cache->seek(first, 1), test::has("cache of 9"));
  CHECK_THROWS_WITH(Trainer(device, decoder(1, cache), weights.read()), test::has("attention has a key/value cache"));
  CHECK_THROWS_WITH(Predictor(device, decoder(1, cache), weights, 3), test::has("share a cache"));
}

TEST_CASE("checkpointing saves most of a deep network's memory", "[general]") {
  const kernels::Device device = device_of_each_style();
  const auto bytes = [&](bool checkpoints) {
    const Shape stream{256, 32};
    Network network{.encoder = Sequence(stream)};
    for (int index = 0; index < 12; ++index) {
      Sequence block(stream);
      block.add(attention_block(network.layout, std::to_string(index), stream, {}));
      network.encoder.add(checkpoints ? checkpointed(block) : std::make_shared<Sequence>(block));
    }
    const kernels::Device counter = device.dry_run();
    const Trainer trainer(counter, network, std::vector<float>(network.layout.size()), {.batch = 32});
    return counter.peak_bytes();
  };
  CHECK(bytes(true) < bytes(false) / 3);
}

TEST_CASE("layers that do not fit are refused", "[general]") {
  ParameterLayout layout;
  CHECK_THROWS_WITH(conv_2d(layout, "a", test_image, {7, 1, 1}, {.outputs = 2}), test::has("5 x 4 x 16"));
  CHECK_THROWS_WITH(max_pool_2d(test_image, {2, 1, 2}), test::has("half the kernel"));
  CHECK_THROWS_WITH(self_attention(layout, "b", {4, 12}, {.heads = 4, .key_heads = 3}),
                    test::has("multiple of the key"));
  CHECK_THROWS_WITH(self_attention(layout, "c", {4, 12}, {.rotary_base = 10}), test::has("even key size"));
  CHECK_THROWS_WITH(learned_positions(layout, "d", {4, 12}, 3), test::has("3 places for 4 steps"));
  embedding(layout, "table", {4, 1}, 5, 8);
  CHECK_THROWS_WITH(tied_dense(layout, "table", {4, 12}), test::has("table is [5][8]"));

  Network network{.encoder = Sequence(Shape{4, 12})};
  network.encoder.add(rms_norm(network.layout, "norm", {4, 16}));
  CHECK_THROWS_WITH(Trainer(test::device().dry_run(), network, network.layout.initial_weights(1)),
                    test::has("made for [4][16]"));
}

TEST_CASE("a trainer fits targets, and refuses a batch of another size", "[general]") {
  Network network{.encoder = Sequence(Shape{1, 1})};
  network.encoder.add(dense(network.layout, "line", {1, 1}, {.outputs = 1}));
  const Trainer trainer(test::device(), network, network.layout.initial_weights(1),
                        {3, LossKind::mse, {OptimizerKind::sgd}, {.learning_rate = 0.1F, .weight_decay = 0}});
  const std::vector<float> inputs{-1, 0, 1};
  for (int step = 0; step < 200; ++step) trainer.step(inputs, std::vector<float>{1, 3, 5});
  CHECK(trainer.loss() < 1e-6);
  const Predictor predictor(test::device(), network, trainer.weights(), 2);
  CHECK(kernels::relative_error(predictor.outputs(std::vector<float>{2, 3, 4}), std::vector{7, 9, 11}) < 1e-3);
  CHECK_THROWS_WITH(trainer.step(inputs, std::vector<float>{1, 3}), test::has("2 targets"));
  trainer.step(inputs, std::vector<float>{1, 3, NAN});
  CHECK_THROWS_WITH(trainer.loss(), test::has("step 201 was not finite"));
}

}  // namespace
}  // namespace barq::nn
