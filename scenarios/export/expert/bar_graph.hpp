#pragma once

#include <array>
#include <cstddef>

#include "barq/agent/model.hpp"
#include "export/graph.hpp"

namespace barq::scenarios {

/// A row of the input `bars`. `cost` is one side's half spread, slippage and commission, as a price distance.
inline constexpr std::array expert_bar_columns{"time", "open", "high", "low", "close", "volume", "cost"};

/// The input `state`. The open profit is gain / (stop + stop_atr * atr).
inline constexpr std::array expert_state_entries{"position", "gain", "stop", "stop_atr", "long_only"};

/// The closed bars that one decision reads.
std::size_t expert_bars_needed(const agent::Model& model, const env::RewardRules& reward);

/// The whole policy, from raw bars to the action. Its ports are flat arrays of doubles, and the features are computed
/// in double precision. The model reads no extra column but the cost.
OnnxGraph bar_graph(const agent::Model& model, const env::RewardRules& reward);

}  // namespace barq::scenarios
