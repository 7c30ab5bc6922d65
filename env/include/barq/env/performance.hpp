#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "barq/env/account.hpp"

namespace barq::env {

/// Figures of one ledger. An empty one is undefined, which is not 0. Shares are from 0 to 1.
struct Performance {
  double net_profit = 0;
  double total_return = 0;
  std::optional<double> annual_return;  ///< compounded
  std::optional<double> sharpe;         ///< annualised: the ratio per bar times sqrt(bars a year)
  std::optional<double> sortino;        ///< annualised
  std::optional<double> calmar;
  double max_drawdown = 0;  ///< the deepest fall from a peak, as a positive share of that peak
  double tail_loss = 0;     ///< minus the mean of the worst 5% of bar returns
  std::size_t trades = 0;
  std::optional<double> win_rate;
  std::optional<double> profit_factor;
  double exposure = 0;  ///< the share of bars with a position
  Costs costs;
  std::size_t ambiguous_trades = 0;
  bool ruined = false;
};

/// How many bars the data has in a year of its own calendar; 0 for fewer than two bars.
double bars_per_year(const Bars& bars);
double bars_per_year(const Bars& bars, Range range);

/// The return on equity of each bar after the first; 0 once no equity is left.
std::vector<double> bar_returns(const Ledger& ledger);

/// Minus the mean of the lowest `share` of `returns`.
double tail_loss(std::span<const double> returns, double share);

/// Annualised over the ledger's own bars.
Performance measure(const Bars& bars, const Ledger& ledger);
Performance measure(const Market& market, const Ledger& ledger);

}  // namespace barq::env
