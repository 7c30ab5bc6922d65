#pragma once

#include "barq/agent/model.hpp"
#include "export/graph.hpp"

namespace barq::scenarios {

/// The whole policy, from unscaled features to the action: the scaler, each seed's network, their average and the
/// choice rule.
OnnxGraph policy_graph(const agent::Model& model);

}  // namespace barq::scenarios
