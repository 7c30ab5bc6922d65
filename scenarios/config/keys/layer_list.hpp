#pragma once

#include <vector>

#include "barq/nn/network_spec.hpp"
#include "config/rule.hpp"
#include "config/value.hpp"

// The value of `network.layers`: a list whose items are words, such as `relu`, or one key, such as `dense: 64`.
namespace barq::scenarios {

constexpr std::size_t widest_layer = 16'384;
constexpr std::size_t most_layers = 64;

Rule activation_rule();
Rule layer_list_rule();

/// `list` has passed layer_list_rule().
std::vector<nn::LayerSpec> read_layer_list(const Value& list);
Value write_layer_list(const std::vector<nn::LayerSpec>& layers);

}  // namespace barq::scenarios
