#pragma once

#include <string>

#include "barq/agent/forecast.hpp"
#include "export/graph.hpp"

namespace barq::scenarios {

/// env::Scaler::apply along the last axis. Its two vectors are stored after `name`.
OnnxGraph::Value add_scaler(OnnxGraph& graph, const env::Scaler& scaler, const std::string& name,
                            const OnnxGraph::Value& values);

/// From the scaled [window][features] to the agent's [1][inputs], as agent::Forecaster gives them.
OnnxGraph::Value add_forecast(OnnxGraph& graph, const agent::Forecast& forecast, const OnnxGraph::Value& window);

}  // namespace barq::scenarios
