#pragma once

#include <cmath>
#include <cstddef>

#include "barq/env/market.hpp"

namespace barq::env {

/// What a position is valued at: a long at the bid, a short at the ask.
inline double quote_for(Action position, double bid, double spread) {
  return position == Action::sell ? bid + spread : bid;
}

inline double entry_fill(const MarketRules& rules, Action side, double bid, double spread) {
  return side == Action::buy ? bid + spread + rules.slippage : bid - rules.slippage;
}

inline double exit_fill(const MarketRules& rules, Action side, double bid, double spread) {
  return quote_for(side, bid, spread) - direction(side) * rules.slippage;
}

inline double unit_commission(const MarketRules& rules, double price) {
  return rules.commission.rate * price + rules.commission.per_lot / rules.contract_size;
}

/// Per unit and night; negative is a charge.
inline double unit_swap(const MarketRules& rules, Action side) {
  return (side == Action::buy ? rules.swap.long_rate : rules.swap.short_rate) / rules.contract_size;
}

inline Action allowed_action(const MarketRules& rules, Action action) {
  return rules.long_only && action == Action::sell ? Action::flat : action;
}

/// The reward of `action` at `bar`, where the step's profit per unit was `change`.
inline double reward_of(const Market& market, std::size_t bar, Action action, double change) {
  const RewardRules& reward = market.reward_rules();
  if (reward.kind != RewardKind::candle) return change * market.reward_scale(bar);
  const double body = market.bars().close[bar + 1] - market.bars().open[bar + 1];
  const double sided = direction(action) * body > 0 ? reward.right : reward.wrong;
  return (action == Action::flat ? reward.flat : sided) * std::abs(body) * market.reward_scale(bar);
}

}  // namespace barq::env
