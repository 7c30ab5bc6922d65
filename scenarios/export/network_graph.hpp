#pragma once

#include <span>
#include <string>

#include "barq/nn/network_spec.hpp"
#include "export/graph.hpp"

namespace barq::scenarios {

/// Adds one seed's network, in evaluation mode, and gives its [1][outputs]. `window` is [window][features] and
/// `side_inputs` [1][side inputs], if it has any. The parameters are stored under their own names, after `prefix`.
OnnxGraph::Value add_network(OnnxGraph& graph, const nn::NetworkSpec& spec, std::span<const float> weights,
                             const std::string& prefix, const OnnxGraph::Value& window,
                             const OnnxGraph::Value& side_inputs);

}  // namespace barq::scenarios
