#include "barq/nn/layers.hpp"

#include <algorithm>
#include <memory>
#include <numeric>
#include <vector>

#include "../../nn/examples/gain_layer.hpp"
#include "barq/nn/layer_list.hpp"
#include "barq/nn/transformer_layers.hpp"
#include "checks/layer_checks.hpp"
#include "support/catch.hpp"
#include "support/device.hpp"

namespace barq::nn {
namespace {

using kernels::KernelStyle;
using test::has;

void require_all_passed(const std::vector<kernels::Check>& checks) {
  REQUIRE(!checks.empty());
  for (const kernels::Check& check : checks) {
    INFO(check.name);
    CHECK(check.error <= check.tolerance);
  }
}

/// One layer on a trained and an inferred copy of one window, for agents with the given seeds.
struct LayerInTraining {
  Network network;
  Batch batch;
  Weights weights;
  kernels::Plan update{test::device()};

  template <typename Make>
  LayerInTraining(Shape shape, const std::vector<float>& window, const std::vector<std::uint64_t>& seeds, Make make) {
    const kernels::Device device = test::device();
    const std::size_t agents = seeds.size();
    network.encoder = Sequence(shape);
    network.encoder.add(make(network.layout, shape));
    const std::size_t size = network.layout.size();
    batch = {.agents = agents,
             .rows = {.trained = 1, .inferred = 1},
             .series = {device, window},
             .window_ends = {device, std::vector(2 * agents, static_cast<std::int32_t>(shape.steps - 1))},
             .outputs = {device, 2 * agents * shape.size()},
             .output_gradients = {device, agents * shape.size()}};
    weights = {{device, agents * size}, {device, agents * size}, {device, agents * size}};
    for (std::size_t i = 0; i < agents; ++i) weights.online.write(network.layout.initial_weights(seeds[i]), i * size);
    const auto engine = make_engine(device, network, batch, weights);
    engine->record_forward(update);
    engine->record_update(update,
                          Optimizer(device, network.layout, weights, {}, std::vector<OptimizerSettings>(agents)));
  }

  std::vector<float> row(std::size_t index) const {
    const std::size_t size = network.encoder.output_shape().size();
    return batch.outputs.read(index * size, size);
  }
  std::vector<float> parameter(const std::string& name) const {
    return weights.online.read(network.layout.at(name).offset, network.layout.at(name).count);
  }
};

NetworkSpec listed(std::vector<LayerSpec> layers) {
  return {.window = 8, .features = 3, .encoder = {.kind = EncoderKind::layers, .layers = std::move(layers)}};
}

TEST_CASE("layers match their plain twins in the cpu style", "[layers]") {
  require_all_passed(check_layers(test::device(KernelStyle::cpu), GENERATE(16U, 5U)));
}

TEST_CASE("layers match their plain twins in the portable style", "[layers]") {
  require_all_passed(check_layers(test::device(KernelStyle::portable), 12));
}

TEST_CASE("stacked layers match their plain twins in the portable style", "[layers][oclgrind]") {
  require_all_passed(check_stacked_layers(test::device(KernelStyle::portable)));
}

TEST_CASE("dropout's mask follows the seed and the update, and nothing else", "[layers]") {
  const Shape shape{256, 16};
  const std::vector<float> ones(shape.size(), 1);
  const auto make = [](ParameterLayout& layout, Shape input) { return dropout(layout, "drop", input, 0.2); };
  const LayerInTraining alone(shape, ones, {7}, make);
  const LayerInTraining pair(shape, ones, {3, 7}, make);
  alone.update.run();
  pair.update.run();
  const std::vector<float> first = alone.row(0);
  const auto dropped = std::count(first.begin(), first.end(), 0.0F);
  CHECK(static_cast<double>(dropped) == Approx(0.2 * 4096).margin(100));  // four standard deviations
  CHECK(std::count(first.begin(), first.end(), 1.25F) == 4096 - dropped);
  CHECK((alone.row(1) == ones));
  CHECK((pair.row(2) == first));
  CHECK((pair.row(0) != first));

  const LayerInTraining resumed(shape, ones, {1}, make);
  resumed.weights.online.copy_from(alone.weights.online);
  alone.update.run();
  resumed.update.run();
  const std::vector<float> second = alone.row(0);
  CHECK((resumed.row(0) == second));
  pair.update.run();
  CHECK((pair.row(2) == second));
  CHECK((pair.row(0) != second));
  // Independent masks have a mean product of 1, and equal ones of 1.25.
  CHECK(std::inner_product(first.begin(), first.end(), second.begin(), 0.0) / 4096 == Approx(1).margin(0.05));

  alone.weights.online.write(std::vector{0x1p24F - 1, 0.0F}, alone.network.layout.at("drop.count").offset);
  alone.update.run();
  CHECK(alone.parameter("drop.count") == std::vector{0.0F, 1.0F});
}

TEST_CASE("reseeding gives dropout the seed's key and keeps the rest", "[layers]") {
  ParameterLayout layout;
  dropout(layout, "drop", {1, 4}, 0.5);
  batch_norm(layout, "norm", {1, 4});
  std::vector<float> weights(layout.size(), 3);
  layout.reseed(weights, 5);
  std::vector<float> expected(layout.size(), 3);
  std::copy_n(layout.initial_weights(5).begin(), 2, expected.begin());
  CHECK(weights == expected);
}

TEST_CASE("an update keeps the state of layers that take no part in it", "[layers]") {
  const LayerInTraining trained({1, 4}, {1, 2, 3, 4}, {1}, [](ParameterLayout& layout, Shape input) {
    batch_norm(layout, "unused", input);
    return dense(layout, "used", input, {4});
  });
  trained.update.run();
  CHECK(trained.parameter("unused.variance") == std::vector<float>(4, 1));
}

TEST_CASE("a layer that is used twice, or made for another shape, is refused", "[layers]") {
  const auto after_dense = [](const std::function<LayerPtr(ParameterLayout&, LayerPtr)>& make) {
    LayerInTraining({4, 2}, std::vector<float>(8), {1}, [&](ParameterLayout& layout, Shape input) {
      auto both = std::make_shared<Sequence>(input);
      const LayerPtr first = dense(layout, "first", input, {2});
      both->add(first);
      both->add(make(layout, first));
      both->add(max_pool(both->output_shape(), 1, both->output_shape().steps / 4));
      return both;
    });
  };
  CHECK_THROWS_WITH(after_dense([](auto&, auto first) { return first; }), has("two layers train first.weight"));
  CHECK_THROWS_WITH(after_dense([](auto& layout, auto) {
                      return tied_dense(layout, "first.weight", {4, 2});
                    }),
                    has("two layers train first.weight"));
  CHECK_THROWS_WITH(after_dense([](auto&, auto) { return max_pool({8, 2}, 2, 2); }), has("made for [8][2]"));
  CHECK_THROWS_WITH(after_dense([](auto& layout, auto) {
                      return dropout(layout, "drop", {8, 2}, 0.5);
                    }),
                    has("made for [8][2]"));
  CHECK_THROWS_WITH(after_dense([](auto& layout, auto) {
                      return embedding(layout, "table", {8, 2}, 3, 1);
                    }),
                    has("made for [8][2]"));
}

TEST_CASE("batch norm keeps running statistics, also far from zero", "[layers]") {
  std::vector<float> window;
  for (const float value : {9999.0F, 10000.0F, 10001.0F}) window.insert(window.end(), 16, value);
  const LayerInTraining norm({3, 16}, window, {1},
                             [](ParameterLayout& layout, Shape input) { return batch_norm(layout, "norm", input); });
  norm.update.run();
  CHECK(norm.row(0).back() == Approx(1.224736));
  CHECK(norm.row(1).back() == Approx(10000.95));
  CHECK(norm.parameter("norm.mean").back() == Approx(1000));
  CHECK(norm.parameter("norm.variance").back() == Approx(1));
}

TEST_CASE("the manual's own layer passes values and gradients", "[layers]") {
  const LayerInTraining gains({1, 2}, {2, 3}, {1}, [](ParameterLayout& layout, Shape input) {
    auto both = std::make_shared<Sequence>(input);
    both->add(std::make_shared<Gain>(layout, "first", input));
    both->add(std::make_shared<Gain>(layout, "second", input));
    return both;
  });
  const std::size_t second = gains.network.layout.at("second").offset;
  gains.weights.online.write(std::vector{5.0F, 7.0F}, second);
  gains.batch.output_gradients.write(std::vector{1.0F, -1.0F});
  gains.update.run();
  CHECK(gains.row(0) == std::vector{10.0F, 21.0F});
  CHECK(gains.weights.gradients.read(0, 2) == std::vector{10.0F, -21.0F});
  CHECK(gains.weights.gradients.read(second, 2) == std::vector{2.0F, -3.0F});
}

TEST_CASE("a list of layers gets its shapes, names and defaults", "[layers]") {
  const LayerSpec convolution{.kind = LayerKind::conv, .width = 6, .kernel = 2};
  const auto list = encoder_layers(listed({convolution,
                                           {.kind = LayerKind::residual, .layers = {convolution}},
                                           {.kind = LayerKind::max_pool, .kernel = 3}}));
  REQUIRE(list.size() == 4);
  CHECK(list[1].layers.at(0).name == "encoder.layer1.layer0");
  CHECK(list[2].spec.stride == 3);
  CHECK(list[2].output == Shape{2, 6});
  CHECK(list[3].output == Shape{1, 12});
}

TEST_CASE("a list of layers that cannot be built is refused at its place", "[layers]") {
  const LayerSpec wide{.kind = LayerKind::dense, .width = 5};
  CHECK_THROWS_WITH(encoder_layers(listed({})), has("network.layers is empty"));
  CHECK_THROWS_WITH(encoder_layers(listed({wide, {.kind = LayerKind::max_pool, .kernel = 9}})),
                    has("network.layers[1]") && has("only 8"));
  CHECK_THROWS_WITH(encoder_layers(listed({{.kind = LayerKind::residual, .layers = {wide}}})),
                    has("network.layers[0]") && has("width of 3"));
  CHECK_THROWS_WITH(encoder_layers(listed({{.kind = LayerKind::residual, .layers = {{.kind = LayerKind::conv}}}})),
                    has("network.layers[0].layers[0].kernel"));
  CHECK_THROWS_WITH(encoder_layers(listed({wide, {.kind = LayerKind::attention}})), has("does not divide"));
}

TEST_CASE("the next-token network holds every parameter of the encoder", "[layers]") {
  const auto kind =
      GENERATE(EncoderKind::attention, EncoderKind::mlp, EncoderKind::conv, EncoderKind::resnet, EncoderKind::gru);
  const bool causal = GENERATE(true, false);
  const NetworkSpec spec{
      .window = 8, .features = 3, .encoder = {.kind = kind, .causal = causal, .dropout = 0.1}, .head = {.outputs = 2}};
  const Network next = next_token_network(spec, 10);
  CHECK(next.encoder.output_shape() == Shape{kind == EncoderKind::attention && causal ? 8U : 1U, 10});
  const ParameterLayout layout = parameter_layout(spec);
  for (const Parameter& parameter : layout.entries()) {
    if (parameter.name.starts_with("encoder.")) CHECK(next.layout.at(parameter.name).shape == parameter.shape);
  }
}

}  // namespace
}  // namespace barq::nn
