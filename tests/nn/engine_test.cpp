#include <algorithm>
#include <cmath>
#include <numeric>

#include "barq/kernels/random.hpp"
#include "barq/nn/checks.hpp"
#include "checks/network_trial.hpp"
#include "support/catch.hpp"
#include "support/device.hpp"

namespace barq::nn {
namespace {

using kernels::KernelStyle;
using test::has;

void require_trial_passes(const NetworkTrial& trial, KernelStyle style, const kernels::Defines& overrides = {}) {
  for (const kernels::Check& check :
       trial.check(std::string(to_string(style)), trial.run(test::device(style), overrides))) {
    INFO(check.name);
    CHECK(check.error <= check.tolerance);
  }
}

// A CPU runs both styles, and a GPU only its own.
std::vector<KernelStyle> engine_styles() {
  if (test::device().style() == KernelStyle::portable) return {KernelStyle::portable};
  return {KernelStyle::cpu, KernelStyle::portable};
}

void require_each_style_passes(const NetworkTrial& trial) {
  for (const KernelStyle style : engine_styles()) require_trial_passes(trial, style);
}

// One layer after a dense one, whose gradient shows the layer's gradient for its input.
NetworkTrial lifted_trial(Shape shape, const std::function<LayerPtr(ParameterLayout&)>& make,
                          const std::function<plain::Rows(const plain::Rows&, const plain::Arena&)>& twin,
                          RowCounts rows = {7, 2, 3}) {
  Network network{.encoder = Sequence({shape.steps, 3})};
  network.encoder.add(dense(network.layout, "lift", {shape.steps, 3}, {.outputs = shape.channels}));
  network.encoder.add(make(network.layout));
  return {network,
          [=](const plain::Rows& windows, const plain::Rows&, const plain::Arena& arena) {
            return twin(plain::dense(windows, arena, "lift"), arena);
          },
          rows, 2};
}

NetworkSpec odd_attention() {
  return {.window = 13, .features = 5, .encoder = {.width = 18, .heads = 3, .key_size = 5}, .head = {3, {19, 9}, 35}};
}

}  // namespace

TEST_CASE("dense layers match their twin around every tile's edge", "[engine]") {
  for (const auto& [steps, inputs, outputs] : std::vector<std::array<std::size_t, 3>>{
           {1, 1, 1}, {1, 15, 7}, {2, 16, 16}, {5, 17, 33}, {9, 64, 64}, {11, 67, 153}, {40, 130, 72}}) {
    INFO(steps << " x " << inputs << " x " << outputs);
    const Shape shape{steps, inputs};
    const DenseSettings settings{.outputs = outputs};
    require_each_style_passes(lifted_trial(
        shape, [&](auto& layout) { return dense(layout, "dense", shape, settings); },
        [](const auto& rows, const auto& arena) { return plain::dense(rows, arena, "dense"); }));
  }
}

TEST_CASE("activations match their twin, fused into a product and alone", "[engine]") {
  const Shape shape{3, 37};
  for (const Activation kind : {Activation::relu, Activation::leaky_relu, Activation::gelu, Activation::silu,
                                Activation::tanh, Activation::sigmoid}) {
    INFO(static_cast<int>(kind));
    const auto twice = [&](auto&) {
      auto layers = std::make_shared<Sequence>(shape);
      layers->add(activation(shape, kind));
      layers->add(activation(shape, kind));
      return layers;
    };
    require_each_style_passes(lifted_trial(shape, twice, [=](const auto& rows, const auto&) {
      return plain::activation(plain::activation(rows, kind), kind);
    }));
  }
}

TEST_CASE("norms, positions, softmax and the last step match their twins", "[engine]") {
  for (const Shape shape : {Shape{1, 6}, Shape{9, 39}, Shape{5, 64}, Shape{2, 261}}) {
    INFO(shape.steps << " x " << shape.channels);
    const std::size_t group = shape.channels % 3 == 0 ? shape.channels / 3 : shape.channels;
    require_each_style_passes(lifted_trial(
        shape, [&](auto& layout) { return layer_norm(layout, "norm", shape); },
        [](const auto& rows, const auto& arena) { return plain::layer_norm(rows, arena, "norm"); }));
    require_each_style_passes(lifted_trial(
        shape, [&](auto& layout) { return positions(layout, "places", shape); },
        [](const auto& rows, const auto& arena) { return plain::positions(rows, arena, "places"); }));
    require_each_style_passes(lifted_trial(
        shape, [&](auto&) { return softmax(shape, group, 0.7); },
        [&](const auto& rows, const auto&) { return plain::softmax(rows, group, 0.7); }));
    require_each_style_passes(lifted_trial(
        shape, [&](auto&) { return last_step(shape); },
        [](const auto& rows, const auto&) { return plain::last_step(rows); }));
  }
}

TEST_CASE("attention blocks match their twin in every form", "[engine]") {
  const std::size_t steps = GENERATE(1U, 8U, 19U);
  const Shape shape{steps, 12};
  for (const AttentionSettings& settings : std::vector<AttentionSettings>{
           {.heads = 2, .key_size = 8},
           {.heads = 3, .key_size = 5, .causal = false},
           {.heads = 1, .key_size = 8, .norm = NormPlacement::post, .last_only = true},
           {.heads = 2, .key_size = 5, .norm = NormPlacement::post, .activation = Activation::tanh}}) {
    INFO(steps << " steps, " << settings.heads << " heads of " << settings.key_size);
    require_each_style_passes(lifted_trial(
        shape, [&](auto& layout) { return attention_block(layout, "block", shape, settings); },
        [&](const auto& rows, const auto& arena) {
          const plain::Rows all = plain::attention_block(rows, arena, "block", settings);
          return settings.last_only ? plain::last_step(all) : all;
        },
        {3, 1, 1}));
  }
}

TEST_CASE("networks of random shapes match their twin", "[engine][slow]") {
  kernels::RandomStream random(1);
  const auto up_to = [&](std::uint32_t most) -> std::size_t { return 1 + random.below(most); };
  // Only the portable style builds a program for each key size.
  const bool any_key_size = test::device().style() == KernelStyle::cpu;
  for (int turn = 0; turn < 16; ++turn) {
    const NetworkSpec spec{.window = up_to(turn % 4 == 0 ? 110 : 20),
                           .features = up_to(9),
                           .encoder = {.width = 3 + up_to(20),
                                       .heads = up_to(turn % 4 == 1 ? 10 : 3),
                                       .key_size = any_key_size ? up_to(turn % 4 == 2 ? 40 : 6) : 5,
                                       .blocks = up_to(2),
                                       .causal = turn % 3 > 0},
                           .head = {up_to(3) - 1, {up_to(40)}, up_to(40)}};
    const RowCounts rows{up_to(spec.window > 20 ? 2 : 12), up_to(4) - 1, up_to(4) - 1, up_to(3)};
    INFO("turn " << turn);
    require_trial_passes({spec, rows, 1}, test::device().style());
  }
}

TEST_CASE("the device's own check of the network kernels passes", "[engine][slow]") {
  for (const kernels::Check& check : check_kernels(test::device())) {
    INFO(check.name);
    CHECK(check.error <= check.tolerance);
  }
}

TEST_CASE("every variant of the kernels gives the network's values", "[engine][slow]") {
  NetworkSpec spec = odd_attention();
  spec.encoder.key_size = 19;
  const NetworkTrial trial(spec, {22, 3, 2, 2}, 1);
  require_trial_passes(trial, test::device().style(),
                       {{"VECTOR_WIDTH", test::device().info().vector_width >= 16 ? 8 : 16}});

  const NetworkTrial tiled(odd_attention(), {22, 3, 2, 2}, 1);
  require_trial_passes(tiled, KernelStyle::portable);
  const auto small = tiled.run(test::device(KernelStyle::portable));
  const auto large = tiled.run(test::device(KernelStyle::portable), {{"ROW_QUADS", 2}});
  CHECK(small.outputs == large.outputs);
  CHECK(small.gradients == large.gradients);
}

TEST_CASE("whole tiles give the numbers of small ones", "[engine][slow]") {
  const NetworkTrial trial({.window = 16, .features = 16, .encoder = {.width = 64}, .head = {3, {8}, 5}}, {20, 4}, 1);
  const auto small = trial.run(test::device(KernelStyle::portable));
  const auto whole = trial.run(test::device(KernelStyle::portable), {{"ROW_QUADS", 2}, {"COLUMN_QUADS", 2}});
  CHECK(small.outputs == whole.outputs);
  CHECK(small.gradients == whole.gradients);
}

TEST_CASE("portable attention matches its twin over several chunks and with long keys", "[engine][slow]") {
  for (const auto& [window, key_size] : {std::pair<std::size_t, std::size_t>{37, 22}, {5, 130}}) {
    const NetworkSpec spec{
        .window = window, .features = 2, .encoder = {.width = 6, .heads = 2, .key_size = key_size}, .head = {1, {}, 3}};
    require_trial_passes(NetworkTrial(spec, {3, 1}, 1), KernelStyle::portable);
  }
}

TEST_CASE("an agent's results do not depend on its population", "[engine][slow]") {
  // A hundred agents' values are large enough for the groups of rows to run in turn and share memory.
  const NetworkSpec spec{.window = 16, .features = 4, .encoder = {.width = 16, .heads = 2}, .head = {3, {8}, 5}};
  const RowCounts rows{64, 3, 2};
  constexpr std::size_t agents = 100;
  for (const KernelStyle style : engine_styles()) {
    const auto alone = NetworkTrial(spec, rows, 1, agents - 1).run(test::device(style));
    const auto among = NetworkTrial(spec, rows, agents).run(test::device(style));
    CHECK(std::equal(alone.outputs.rbegin(), alone.outputs.rend(), among.outputs.rbegin()));
    CHECK(std::equal(alone.gradients.rbegin(), alone.gradients.rend(), among.gradients.rbegin()));
  }
}

TEST_CASE("a tiny network runs clean in the portable style", "[engine][oclgrind]") {
  const NetworkSpec spec{
      .window = 3, .features = 2, .encoder = {.width = 5, .heads = 1, .blocks = 1}, .head = {1, {}, 3}};
  const NetworkTrial trial(spec, {.trained = 2, .variants = 2}, 1);
  for (const kernels::Check& check : trial.check("tiny", trial.run(test::device(KernelStyle::portable), {}, 1))) {
    CHECK(check.error <= check.tolerance);
  }
}

TEST_CASE("the encoder's engine and the host's head give the whole network's outputs", "[engine]") {
  const kernels::Device device = test::device();
  const NetworkSpec spec = odd_attention();
  const std::vector<float> values = parameter_layout(spec).initial_weights(3);
  const std::vector<float> sides{0.5F, -1, 2};
  const std::vector<std::int32_t> ends{15};
  const Weights weights{.online = {device, values}};
  Batch batch{.rows = {.inferred = 1},
              .series = {device, test::normal_values(20 * spec.features, 1)},
              .window_ends = {device, ends},
              .side_inputs = {device, sides},
              .outputs = {device, spec.head.outputs}};
  const auto outputs_from = [&](const std::unique_ptr<Engine>& engine) {
    kernels::Plan plan(device);
    engine->record_forward(plan);
    plan.run();
    return batch.outputs.read();
  };
  const std::vector<float> whole = outputs_from(make_engine(device, build_network(spec), batch, weights));
  batch.outputs = {device, encoding_size(spec)};
  const std::vector<float> encoding = outputs_from(make_encoder_engine(device, spec, batch, weights));
  CHECK(kernels::relative_error(HostHead(spec, values).outputs(encoding, sides), whole) < 1e-5);
  CHECK_THROWS_WITH(HostHead(spec, values).outputs(encoding, {}), has("18 inputs") && has("21"));
  CHECK_THROWS_WITH(make_engine(device, build_network(spec), batch, weights), has("Batch::outputs") && has("35"));
}

TEST_CASE("a layer made for another shape is refused", "[engine]") {
  const auto misfit = [](ParameterLayout& layout) { return dense(layout, "misfit", {2, 9}, {.outputs = 4}); };
  CHECK_THROWS_WITH(lifted_trial({2, 8}, misfit, {}).run(test::device()), has("misfit") && has("[2][9]") && has("16"));
}

TEST_CASE("attention weights are the last step's shares in the last block", "[engine]") {
  NetworkSpec spec = odd_attention();
  const ParameterLayout layout = parameter_layout(spec);
  const std::vector<float> weights = layout.initial_weights(5);
  const std::vector<float> windows = test::normal_values(2 * spec.window * spec.features, 2);
  const plain::Arena arena{&layout, {weights.begin(), weights.end()}};
  plain::Rows rows{2, {spec.window, spec.features}, {windows.begin(), windows.end()}};
  rows = plain::positions(plain::dense(rows, arena, "encoder.embed"), arena, "encoder.positions");
  rows = plain::layer_norm(plain::attention_block(rows, arena, "encoder.block0", {.heads = 3}), arena,
                           "encoder.block1.norm1");
  const plain::Rows expected = plain::last_step(plain::attention_shares(rows, arena, "encoder.block1", {.heads = 3}));

  const AttentionWeights found = attention_weights(test::device(), spec, weights, windows);
  CHECK((found.heads == 3 && found.steps == 13));
  CHECK(kernels::relative_error(found.shares, expected.values) < 1e-5);

  spec.encoder.kind = EncoderKind::mlp;
  CHECK(attention_weights(test::device(), spec, parameter_layout(spec).initial_weights(5), windows).shares.empty());
}

TEST_CASE("extreme inputs stay finite, and a NaN reaches the outputs", "[engine]") {
  const Shape shape{1, 4};
  const auto outputs_of_layer = [&](KernelStyle style, const LayerPtr& layer, const std::vector<float>& input) {
    const kernels::Device device = test::device(style);
    Network network{.encoder = Sequence(shape)};
    network.encoder.add(layer);
    const Batch batch{
        .rows = {.inferred = 1}, .series = {device, input}, .window_ends = {device, 1}, .outputs = {device, 4}};
    kernels::Plan plan(device);
    make_engine(device, network, batch, {})->record_forward(plan);
    plan.run();
    return batch.outputs.read();
  };
  for (const KernelStyle style : engine_styles()) {
    CHECK(outputs_of_layer(style, softmax(shape, 2), {1e4F, -1e4F, -1e4F, -1e4F}) ==
          std::vector<float>{1, 0, 0.5F, 0.5F});
    for (const Activation kind : {Activation::relu, Activation::gelu, Activation::silu}) {
      const std::vector<float> found = outputs_of_layer(style, activation(shape, kind), {1e4F, -1e4F, 0, NAN});
      CHECK((found[0] == 1e4F && std::abs(found[1]) < 1e-12F && found[2] == 0 && std::isnan(found[3])));
    }
  }
}

TEST_CASE("the reference network is frugal with launches and memory", "[engine]") {
  const NetworkSpec spec{.window = 32, .features = 14, .encoder = {.width = 64}, .head = {3, {128}, 153}};
  const auto cost = [&](KernelStyle style, std::size_t agents) {
    const kernels::Device device = test::device(style).dry_run();
    const std::size_t rows = agents * 400;
    const kernels::Buffer<float> weights(device, agents * parameter_layout(spec).size());
    const Batch batch{agents,
                      {128, 144, 128},
                      {device, 1000},
                      {device, rows},
                      {device, 3 * rows},
                      {device, 153 * rows},
                      {device, 153 * rows}};
    const std::size_t before = device.allocated_bytes();
    const auto engine = make_engine(device, build_network(spec), batch, {weights, weights, weights});
    kernels::Plan plan(device);
    engine->record_forward(plan);
    engine->record_backward(plan);
    return std::pair(plan.launches(), (device.allocated_bytes() - before) / agents);
  };
  CHECK(cost(KernelStyle::cpu, 1).first <= 6);
  CHECK(cost(KernelStyle::portable, 1).first <= 55);
  CHECK(cost(KernelStyle::portable, 16).second < 28'000'000);
}

TEST_CASE("parameters are named, aligned and seeded", "[parameters]") {
  NetworkSpec spec{.window = 32, .features = 12, .encoder = {.width = 64}, .head = {3, {128}, 153}};
  const ParameterLayout layout = parameter_layout(spec);
  // Embedding and positions, two blocks, the last norm and the head.
  CHECK(layout.trained_count() == 832 + 2048 + 2 * 49'984 + 128 + 8704 + 19'737);
  CHECK(layout.size() % 16 == 0);
  for (const Parameter& parameter : layout.entries()) CHECK(parameter.offset % 16 == 0);
  CHECK(layout.at("encoder.block1.key_value.weight").shape == std::vector<std::size_t>{64, 128});
  CHECK(layout.at("head.hidden0.weight").shape == std::vector<std::size_t>{67, 128});
  CHECK_THROWS_WITH(layout.at("head.hidden1.weight"), has("head.hidden1.weight"));
  CHECK(layout.initial_weights(1) == layout.initial_weights(1));
  CHECK(layout.initial_weights(1) != layout.initial_weights(2));

  const auto deviation = [&](Initialisation rule, const char* name) {
    spec.initialisation = rule;
    const std::vector<float> weights = parameter_layout(spec).initial_weights(1);
    const auto part = std::span(weights).subspan(layout.at(name).offset, layout.at(name).count);
    return std::sqrt(std::inner_product(part.begin(), part.end(), part.begin(), 0.0) /
                     static_cast<double>(part.size()));
  };
  CHECK(deviation(Initialisation::he, "encoder.block0.up.weight") == Approx(std::sqrt(2.0 / 64)).epsilon(0.02));
  CHECK(deviation(Initialisation::xavier, "encoder.block0.up.weight") == Approx(std::sqrt(2.0 / 320)).epsilon(0.02));
  CHECK(deviation(Initialisation::fan_in, "encoder.block0.up.weight") == Approx(std::sqrt(1.0 / 192)).epsilon(0.02));
  CHECK(deviation(Initialisation::he, "encoder.positions") == Approx(0.5).epsilon(0.05));
  CHECK(deviation(Initialisation::he, "encoder.norm.gain") == 1);

  spec.encoder = {.kind = EncoderKind::mlp, .width = 64};
  CHECK(forward_flops(spec, 3) == 2 * (384 * 128 + 128 * 64 + 3 * (67 * 128 + 128 * 153)));
  spec.encoder.hidden = {std::size_t{1} << 40};
  CHECK_THROWS_WITH(validate(spec), has("encoder.dense0.weight") && has("2^31"));
  CHECK_THROWS_WITH(softmax({1, 10}, 3), has("groups of 3"));
  CHECK_THROWS_WITH(softmax({1, 10}, 5, 0), has("temperature"));
}

}  // namespace barq::nn
