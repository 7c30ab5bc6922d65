#pragma once

#include <span>

#include "barq/agent/spec.hpp"
#include "barq/env/device_market.hpp"

// For agents that learn from a forecast.
namespace barq::agent {

/// Throws InputError unless the agent can, and the history has an expected move for each bar.
void require_forecast_input(const History& history, const AgentSpec& spec);

/// The size of what such an agent must tell apart, in atoms: a bar's expected reward, and the cost of a trade.
/// `slots` are those of its members that train.
float mean_error_unit(std::span<const History> histories, const AgentSpec& spec, std::span<const env::MarketSlot> slots,
                      const Support& support);

}  // namespace barq::agent
