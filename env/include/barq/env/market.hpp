#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <vector>

#include "barq/env/bars.hpp"
#include "barq/env/rules.hpp"
#include "barq/kernels/error.hpp"

namespace barq::env {

/// The open profit that a network sees lies within plus and minus this.
inline constexpr double open_profit_limit = 4;

/// The name under which features.extra takes Market::side_cost(), in place of a column of the file.
inline constexpr const char* cost_column = "market.cost";

/// Bars under a broker's rules: what each bar costs and pays. It never changes, so threads may share it, and it is
/// cheap to copy. It refers to the bars, which must outlive it. An Account trades in it.
class Market {
 public:
  /// Throws InputError for rules that are invalid or that do not suit these prices.
  Market(const Bars& bars, const MarketRules& rules, const RewardRules& reward = {});
  Market(Bars&&, const MarketRules&, const RewardRules& = {}) = delete;

  const Bars& bars() const { return *bars_; }
  const MarketRules& rules() const { return rules_; }
  const RewardRules& reward_rules() const { return reward_; }
  double point() const { return rules_.point.value_or(bars_->point); }

  /// Ask minus bid during `bar`, as a price distance.
  double spread(std::size_t bar) const {
    const double quoted = rules_.spread ? *rules_.spread : (bars_->spread.empty() ? 0 : bars_->spread[bar] * point());
    return std::max(quoted, rules_.min_spread);
  }

  /// Nights of swap owed by a position carried from the bar before into the open of `bar`; 0 without swap rates.
  double nights(std::size_t bar) const { return nights_ ? (*nights_)[bar] : 0; }

  /// What a swap rate of 1 comes to on a lot for one of those nights, in the quote currency.
  double swap_scale(std::size_t bar) const;

  /// What a unit of the quote currency is worth in the account's, at the open and at the close of `bar`.
  double open_rate(std::size_t bar) const { return open_rates_ ? (*open_rates_)[bar] : 1; }
  double close_rate(std::size_t bar) const { return close_rates_ ? (*close_rates_)[bar] : 1; }

  /// The yearly volatility of the 13 weeks and at least 60 bars up to `bar`, and no less than 1%. It is 0 for the first
  /// 20 bars, and unless the size has a volatility target.
  double volatility(std::size_t bar) const { return yearly_volatility_ ? (*yearly_volatility_)[bar] : 0; }

  /// The average true range up to `bar`; 0 unless a stop needs it.
  double atr(std::size_t bar) const { return atr_ ? (*atr_)[bar] : 0; }

  /// `distance` as a price distance, for a decision at `bar`.
  double price_distance(const Distance& distance, std::size_t bar) const {
    return distance.in_atr ? distance.amount * atr(bar) : distance.amount;
  }

  /// Reward units in one unit of price, for a decision at `bar`.
  double reward_scale(std::size_t bar) const {
    return 1e4 / (bars_->close[bar] * (volatility_ ? (*volatility_)[bar] : 1));
  }

  /// The reward for choosing `action` at `bar` while holding `position`, when no stop and no ruin intervenes.
  /// `bar` must have a successor.
  double reward(std::size_t bar, Action position, Action action) const;

  /// What opening or closing a position costs as of the close of `bar`, in reward units.
  double side_cost(std::size_t bar) const;

  /// What the agent sees of an open position at the close of `bar`: its profit per unit, in stop distances (in target
  /// distances when there is only a target). 0 when flat or without stops.
  double open_profit(std::size_t bar, Action position, double entry_price) const;

  /// `zero_spread` when trading in `range` costs nothing at all, and `suspect_rule` for a likely wrong unit.
  std::vector<Warning> warnings(Range range) const;

 private:
  using Series = std::shared_ptr<const std::vector<double>>;

  const Bars* bars_;
  MarketRules rules_;
  RewardRules reward_;
  Series nights_;
  Series atr_;
  Series volatility_;  ///< in basis points
  Series open_rates_;
  Series close_rates_;
  Series yearly_volatility_;
};

}  // namespace barq::env
