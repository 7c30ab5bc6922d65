#pragma once

#include "barq/agent/model.hpp"
#include "export/graph.hpp"

namespace barq::scenarios {

struct PolicyValues {
  OnnxGraph::Value probabilities;  ///< [actions][atoms]
  OnnxGraph::Value scores;         ///< [actions], by the choice rule
};

/// From the unscaled [window][features] and the [1][side inputs]: the position, one-hot, and any open profit.
PolicyValues add_policy(OnnxGraph& graph, const agent::Model& model, const OnnxGraph::Value& features,
                        const OnnxGraph::Value& side);

/// [1]: the first action with the highest score. Sell is passed over where `long_only`, which may be empty, is 1.
OnnxGraph::Value add_choice(OnnxGraph& graph, OnnxGraph::Value scores, const OnnxGraph::Value& long_only);

/// The whole policy, from unscaled features to the action: the scaler, each seed's network, their average and the
/// choice rule.
OnnxGraph policy_graph(const agent::Model& model);

}  // namespace barq::scenarios
