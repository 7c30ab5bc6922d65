#pragma once

#include <string>

#include "barq/agent/model.hpp"
#include "export/graph.hpp"

namespace barq::scenarios {

/// A Markdown page with all that a port of this policy needs: the graph's inputs and outputs and the features'
/// formulas. `rules` are those it trained under, and `vectors_name` is the file of worked_vectors().
std::string porting_guide(const agent::Model& model, const env::MarketRules& rules, const OnnxGraph& graph,
                          const std::string& vectors_name);

}  // namespace barq::scenarios
