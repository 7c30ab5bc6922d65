#pragma once

#include <array>
#include <string_view>

#include "barq/nn/engine.hpp"
#include "barq/nn/network_spec.hpp"
#include "barq/nn/optimizer.hpp"

// The name of each enumerator, in the enum's order. Scenarios and model files store these names.
namespace barq::nn {

constexpr auto names_of(Activation) {
  return std::to_array<std::string_view>({"relu", "leaky_relu", "gelu", "silu", "tanh", "sigmoid"});
}
constexpr auto names_of(NormPlacement) { return std::to_array<std::string_view>({"pre", "post"}); }
constexpr auto names_of(Initialisation) { return std::to_array<std::string_view>({"fan_in", "xavier", "he"}); }
constexpr auto names_of(EncoderKind) {
  return std::to_array<std::string_view>({"attention", "mlp", "conv", "resnet", "layers", "gru"});
}
constexpr auto names_of(LayerKind) {
  return std::to_array<std::string_view>({"dense", "conv", "activation", "layer_norm", "batch_norm", "max_pool",
                                          "average_pool", "dropout", "positions", "attention", "residual", "flatten",
                                          "last", "gru"});
}
constexpr auto names_of(OptimizerKind) { return std::to_array<std::string_view>({"sgd", "adam", "adamw"}); }
constexpr auto names_of(ScheduleKind) {
  return std::to_array<std::string_view>({"constant", "step", "cosine", "plateau"});
}
constexpr auto names_of(Precision) { return std::to_array<std::string_view>({"auto", "fp32", "bf16"}); }

}  // namespace barq::nn
