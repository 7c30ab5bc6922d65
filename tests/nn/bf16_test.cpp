#include "barq/nn/transformer_layers.hpp"
#include "bf16/checks.hpp"
#include "support/catch.hpp"
#include "support/device.hpp"

namespace barq::nn {
namespace {

// An error near fp32's would mean that the bf16 kernels did not run.
void require_rounding_errors(const std::vector<kernels::Check>& checks) {
  REQUIRE(!checks.empty());
  for (const kernels::Check& check : checks) {
    INFO(check.name);
    CHECK(check.error <= check.tolerance);
    CHECK(check.error > 1e-4);
  }
}

kernels::Device portable_device() { return test::device(kernels::KernelStyle::portable); }

TEST_CASE("bf16 products and attention of odd sizes match fp32", "[bf16][slow]") {
  require_rounding_errors(bf16::check_transformer(portable_device(), false));
}

TEST_CASE("packed bf16 convolutions match fp32", "[bf16][slow]") {
  require_rounding_errors(bf16::check_convolutions(portable_device(), true));
}

// Emulating the rest takes minutes, so they run only when named.
TEST_CASE("packed bf16 products and long attention match fp32", "[bf16][.]") {
  require_rounding_errors(bf16::check_transformer(portable_device(), true));
}

TEST_CASE("narrow bf16 convolutions match fp32", "[bf16][.]") {
  require_rounding_errors(bf16::check_convolutions(portable_device(), false));
}

TEST_CASE("bf16 attention matches fp32 at each size of key", "[bf16][.]") {
  const auto [steps, key_size] = GENERATE(table<std::size_t, std::size_t>({{32, 16}, {70, 24}, {130, 128}, {9, 160}}));
  const Shape stream{steps, 16};
  Network network{.encoder = Sequence(stream)};
  network.encoder.add(positions(network.layout, "positions", stream));
  network.encoder.add(
      self_attention(network.layout, "mix", stream,
                     {.heads = 2, .key_heads = 1, .key_size = key_size, .causal = steps != 70, .rotary_base = 100}));
  require_rounding_errors(bf16::check_network(portable_device(), "attention", network, {.trained = 3}));
}

TEST_CASE("a checkpointed GRU, gated units and tied weights in bf16 match fp32", "[bf16][.]") {
  const Shape stream{12, 16};
  Network network{.encoder = Sequence(stream)};
  Sequence block(stream);
  block.add(gru(network.layout, "gru", stream, 16));
  block.add(gated_feed_forward(network.layout, "units", stream, {.outputs = 24, .activation = Activation::silu}));
  network.encoder.add(checkpointed(block));
  network.layout.add("table", {40, 16}, Initial::normal(1));
  network.encoder.add(tied_dense(network.layout, "table", stream));
  require_rounding_errors(bf16::check_network(portable_device(), "mixed", network, {.trained = 5, .inferred = 2}));
}

}  // namespace
}  // namespace barq::nn
