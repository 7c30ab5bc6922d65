#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "barq/nn/core_layers.hpp"
#include "barq/nn/network.hpp"

namespace barq::nn {

/// One layer of an encoder, with every default filled in. core_layers.hpp and layers.hpp give each kind's arithmetic.
struct NamedLayer {
  std::string name;  ///< What its parameters' names start with, such as "encoder.block0".
  LayerSpec spec;    ///< Its own `layers` is empty.
  Shape input;
  Shape output;
  AttentionSettings attention;     ///< For LayerKind::attention, where `spec.rate` is the branches' dropout.
  std::vector<NamedLayer> layers;  ///< For LayerKind::residual.
};

/// Any encoder as a plain list, which ends in one step: the encoding. It needs no device.
/// Throws an InputError that names the setting with which no encoder can be built.
std::vector<NamedLayer> encoder_layers(const NetworkSpec& spec);

/// The encoder of `spec` under the same parameter names, then the dense layer "next" with `tokens` logits. A causal
/// attention encoder gives them for every step of the window, and any other for the last step.
Network next_token_network(const NetworkSpec& spec, std::size_t tokens);

}  // namespace barq::nn
