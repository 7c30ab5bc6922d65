#pragma once

#include <cmath>
#include <cstddef>

#include "barq/env/account.hpp"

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

/// In the quote currency, a unit of which is worth `rate` in the account's.
inline double unit_commission(const MarketRules& rules, double price, double rate) {
  return rules.commission.rate * price + rules.commission.per_lot / rules.contract_size / rate;
}

/// Per unit and night, before Market::swap_scale(); negative is a charge.
inline double unit_swap(const MarketRules& rules, Action side) {
  return (side == Action::buy ? rules.swap.long_rate : rules.swap.short_rate) / rules.contract_size;
}

/// What a unit earns in swap on its way into the open of `bar`, in the quote currency.
inline double overnight_swap(const Market& market, std::size_t bar, Action side) {
  const double nights = market.nights(bar);
  return nights == 0 ? 0 : nights * market.swap_scale(bar) * unit_swap(market.rules(), side);
}

/// Flat throughout.
inline Ledger blank_ledger(Range range, double cash) {
  return {.range = range,
          .decisions = std::vector(range.size(), Action::flat),
          .positions = std::vector(range.size(), Action::flat),
          .equity = std::vector(range.size(), cash),
          .rewards = std::vector(range.size(), 0.0)};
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
