// On a device without tensor cores these tests run the same kernels with emulated instructions.
#include <array>
#include <span>

#include "barq/nn/optimizer.hpp"
#include "barq/nn/parameters.hpp"
#include "engine/layer_engine.hpp"
#include "engine/make_engine.hpp"
#include "support/catch.hpp"
#include "support/device.hpp"
#include "tensor_core/checks.hpp"
#include "tensor_core/engine.hpp"

namespace barq::nn::tensor_core {
namespace {

using kernels::relative_error;

const HeadSpec odd_head{.side_inputs = 3, .hidden = {40}, .outputs = 33};
const NetworkSpec small_mlp{.window = 6,
                            .features = 7,
                            .encoder = {.kind = EncoderKind::mlp, .width = 24, .hidden = {150, 20}},
                            .head = {.side_inputs = 4, .hidden = {40, 18}, .outputs = 36}};
const RowCounts mlp_rows{.trained = 70, .inferred = 5, .frozen = 18};
const Tiling mlp_tiling{.forward_panel_rows = 4, .backward_panel_rows = 2, .ring_depth = 2};

// Nine heads take two passes in the last block, and the hidden layer has an odd count of tiles.
const NetworkSpec many_heads{
    .window = 20, .features = 18, .encoder = {.width = 20, .heads = 9, .key_size = 3, .blocks = 3}, .head = odd_head};
const RowCounts many_heads_rows{.trained = 37, .inferred = 2, .frozen = 3};
const Tiling one_warp_a_window{{2, 4, 3, true}, {2, 4, 3, true}, 2, 2, 3};

void check_against_fp32(const NetworkSpec& spec, const RowCounts& rows, const Tiling& tiling) {
  const kernels::Device device = test::device();
  const ComparisonCase inputs(device, spec, 2, rows);
  const PassResult expected =
      run_passes(device, inputs, *make_layer_engine(device, spec, inputs.batch, inputs.weights));
  const PassResult found =
      run_passes(device, inputs, *tensor_core::make_engine(device, spec, inputs.batch, inputs.weights, tiling));
  CHECK(relative_error(found.outputs, expected.outputs) < 2e-2);
  CHECK(relative_error(found.gradients, expected.gradients) < 2e-2);
  CHECK(found.states == expected.states);

  // A small tensor's fault would hide in the total. A wrong index makes an error near 1, and rounding that switches a
  // ReLU one of a few hundredths.
  const ParameterLayout layout = parameter_layout(spec);
  for (const Parameter& entry : layout.entries()) {
    if (!entry.trained) continue;
    INFO(entry.name);
    const auto of_second_agent = [&](const std::vector<float>& all) {
      return std::span(all).subspan(layout.size() + entry.offset, entry.count);
    };
    CHECK(relative_error(of_second_agent(found.gradients), of_second_agent(expected.gradients)) < 0.1);
  }
}

std::vector<float> outputs_of(const kernels::Device& device, const ComparisonCase& inputs, const Engine& engine) {
  kernels::Plan plan(device);
  engine.record_forward(plan);
  plan.run();
  return inputs.batch.outputs.read();
}

}  // namespace

TEST_CASE("the tensor-core instructions multiply exactly", "[tensor_core]") {
  CHECK(check_instructions(test::device()).error == 0);
}

TEST_CASE("tensor-core attention matches fp32 with a window in one warp and two heads in a tile",
          "[tensor_core][slow]") {
  check_against_fp32(many_heads, many_heads_rows, one_warp_a_window);
}

TEST_CASE("tensor-core attention matches fp32 with a window over several warps", "[tensor_core][slow]") {
  const NetworkSpec spec{
      .window = 40, .features = 5, .encoder = {.width = 80, .heads = 2, .key_size = 20}, .head = odd_head};
  check_against_fp32(spec, {.trained = 18, .inferred = 1, .frozen = 1, .variants = 3},
                     Tiling{{1, 2, 2}, {1, 2, 2}, 1, 1, 1});
}

TEST_CASE("tensor-core attention matches fp32 with one block, and heads of two tiles in two passes",
          "[tensor_core][slow]") {
  const NetworkSpec spec{
      .window = 9, .features = 5, .encoder = {.width = 16, .heads = 5, .key_size = 18, .blocks = 1}, .head = odd_head};
  check_against_fp32(spec, {.trained = 19}, Tiling{{1, 2, 2}, {1, 2, 2}, 1, 1, 1});
}

TEST_CASE("tensor-core attention drops what fp32 drops, anew after each update", "[tensor_core][slow]") {
  const NetworkSpec spec{
      .window = 50, .features = 5, .encoder = {.width = 22, .heads = 2, .blocks = 3, .dropout = 0.3}, .head = odd_head};
  const Tiling tiling{{2, 2, 3, true}, {1, 2, 2}, 2, 2, 2, {2}};
  check_against_fp32(spec, many_heads_rows, tiling);

  const kernels::Device device = test::device();
  const ComparisonCase inputs(device, spec, 2, many_heads_rows);
  const auto engine = tensor_core::make_engine(device, spec, inputs.batch, inputs.weights, tiling);
  const std::vector<OptimizerSettings> settings(2, {.learning_rate = 0});
  const Optimizer optimizer(device, parameter_layout(spec), inputs.weights, {}, settings);
  const std::vector<float> before = run_passes(device, inputs, *engine).outputs;
  kernels::Plan plan(device);
  engine->record_update(plan, optimizer);
  plan.run();
  const std::vector<float> after = outputs_of(device, inputs, *engine);
  CHECK(relative_error(after, before) > 0.1);
  CHECK(relative_error(
            after, outputs_of(device, inputs, *make_layer_engine(device, spec, inputs.batch, inputs.weights))) < 2e-2);
}

TEST_CASE("the tensor-core mlp matches fp32", "[tensor_core][slow]") {
  check_against_fp32(small_mlp, mlp_rows, mlp_tiling);
}

TEST_CASE("the fused update matches the optimizer and keeps the packed weights current", "[tensor_core][slow]") {
  const kernels::Device device = test::device();
  const std::vector<OptimizerSettings> settings{{.clip_norm = 0.5F, .sync_every = 1},
                                                {.learning_rate = 0.01F, .tau = 0.25F}};
  const auto update = [&](bool fused) {
    const ComparisonCase inputs(device, small_mlp, settings.size(), mlp_rows);
    const auto engine = tensor_core::make_engine(device, small_mlp, inputs.batch, inputs.weights, mlp_tiling);
    const Optimizer optimizer(device, parameter_layout(small_mlp), inputs.weights, {}, settings);
    const std::vector<float> before = run_passes(device, inputs, *engine).outputs;
    kernels::Plan plan(device);
    if (fused) {
      engine->record_update(plan, optimizer);
    } else {
      optimizer.record(plan);
    }
    plan.run();
    if (fused) {
      const std::vector<float> after = outputs_of(device, inputs, *engine);
      engine->weights_changed();
      CHECK(after != before);
      CHECK(after == outputs_of(device, inputs, *engine));
    }
    return std::vector{inputs.weights.online.read(), inputs.weights.frozen.read(),
                       optimizer.buffers().first_moments.read(), optimizer.buffers().second_moments.read()};
  };
  const auto fused = update(true);
  const auto plain = update(false);
  for (std::size_t i = 0; i < fused.size(); ++i) CHECK(relative_error(fused[i], plain[i]) < 1e-5);
}

TEST_CASE("the tiling changes no bit of a clipped update", "[tensor_core][slow]") {
  const kernels::Device device = test::device();
  NetworkSpec spec = many_heads;
  spec.encoder.width = 22;  // six hidden tiles, which feed_forward_sums can take
  const auto moments_with = [&](const Tiling& tiling) {
    const ComparisonCase inputs(device, spec, 2, many_heads_rows);
    const auto engine = tensor_core::make_engine(device, spec, inputs.batch, inputs.weights, tiling);
    const std::vector<OptimizerSettings> settings(2, {.clip_norm = 0.01F});
    const Optimizer optimizer(device, parameter_layout(spec), inputs.weights, {}, settings);
    run_passes(device, inputs, *engine);
    kernels::Plan plan(device);
    engine->record_update(plan, optimizer);
    plan.run();
    CHECK(optimizer.states().back().gradient_norm > 0.01F);
    return optimizer.buffers().first_moments.read();
  };
  CHECK(moments_with(one_warp_a_window) == moments_with({{1, 2, 2}, {1, 2, 2, true}, 2, 2, 1, {3, true}}));
}

// Plan::add refuses a kernel that is over the limit.
TEST_CASE("each budget of local memory is kept", "[tensor_core][slow]") {
  const NetworkSpec spec{.window = 64, .features = 4, .encoder = {.width = 64}, .head = odd_head};
  const kernels::Device device = kernels::Device::open(std::to_string(test::device().info().index));
  const ComparisonCase inputs(device, spec, 1, {.trained = 128});
  const Layout layout = lay_out(spec, inputs.batch.rows);
  for (const std::size_t kibibytes : {227, 99, 48}) {
    device.limit_local_memory(1024 * kibibytes);
    const Tiling tiling = choose_tiling(layout, inputs.batch, 2, device.info().local_memory_bytes);
    CHECK_FALSE(tiling.saves_hidden());
    CHECK(tensor_core::make_engine(device, spec, inputs.batch, inputs.weights, tiling)->name() == "tensor-core");
  }
}

TEST_CASE("a refused kernel leads to a smaller budget, and then to fp32", "[tensor_core][slow]") {
  const kernels::Device device = kernels::Device::open(std::to_string(test::device().info().index));
  const NetworkSpec spec{.window = 4, .features = 4, .encoder = {.width = 16, .blocks = 1}, .head = odd_head};
  const ComparisonCase inputs(device, spec, 1, {.trained = 3});
  std::vector<Warning> warnings;
  const auto engine_within = [&](std::vector<std::size_t> budgets) {
    return make_fastest_engine(device, spec, inputs.batch, inputs.weights, budgets, &warnings)->name();
  };
  device.limit_local_memory(least_local_budget);
  CHECK(engine_within({2 * least_local_budget, least_local_budget}) == "tensor-core");
  CHECK(engine_within({1024, least_local_budget}) == "tensor-core");
  CHECK(warnings.empty());

  CHECK(engine_within({2 * least_local_budget}) == to_string(device.style()));
  CHECK(engine_within({1024}) == to_string(device.style()));
  REQUIRE(warnings.size() == 2);
  CHECK(warnings[0].code == "fp32_fallback");
  CHECK_THAT(warnings[0].message, test::has("weight_gradients") && test::has("local memory"));
  CHECK_THAT(warnings[1].message, test::has("gradients.cl does not build"));
}

TEST_CASE("the tensor-core kernels serve the usual shapes and say why not others", "[tensor_core]") {
  NetworkSpec spec{.features = 12, .head = {.side_inputs = 3, .outputs = 3 * 256}};
  for (const std::size_t window : {8, 20, 128}) {
    for (const std::size_t width : {32, 48, 100, 128}) {
      spec.window = window;
      spec.encoder = {.width = width, .blocks = 6};
      CHECK_FALSE(shape_objection(spec));
    }
  }
  spec.window = 129;
  CHECK_THAT(shape_objection(spec).value_or(""), test::has("128 at most"));
  spec.window = 32;
  spec.encoder.dropout = 0.1;
  CHECK_FALSE(shape_objection(spec));
  spec.encoder.kind = EncoderKind::mlp;
  CHECK_THAT(shape_objection(spec).value_or(""), test::has("no dropout"));
}

}  // namespace barq::nn::tensor_core
