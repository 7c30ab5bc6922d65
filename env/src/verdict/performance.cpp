#include "barq/env/performance.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "barq/env/statistics.hpp"

namespace barq::env {
namespace {

std::optional<double> ratio_of(double numerator, double denominator) {
  const double ratio = numerator / denominator;
  return denominator > 0 && std::isfinite(ratio) ? std::optional(ratio) : std::nullopt;
}

double deepest_drawdown(std::span<const double> equity) {
  double peak = equity.front();
  double deepest = 0;
  for (const double value : equity) {
    peak = std::max(peak, value);
    deepest = std::max(deepest, 1 - value / peak);
  }
  return deepest;
}

double downside_deviation(std::span<const double> returns) {
  double squares = 0;
  for (const double value : returns) squares += value < 0 ? value * value : 0;
  return std::sqrt(squares / static_cast<double>(returns.size()));
}

void add_trade_figures(std::span<const Trade> trades, Performance& figures) {
  double wins = 0;
  double won = 0;
  double lost = 0;
  for (const Trade& trade : trades) {
    wins += trade.profit > 0 ? 1 : 0;
    (trade.profit > 0 ? won : lost) += std::abs(trade.profit);
    figures.costs.spread += trade.costs.spread;
    figures.costs.commission += trade.costs.commission;
    figures.costs.slippage += trade.costs.slippage;
    figures.costs.swap += trade.costs.swap;
    figures.ambiguous_trades += trade.ambiguous ? 1 : 0;
  }
  figures.trades = trades.size();
  figures.win_rate = ratio_of(wins, static_cast<double>(trades.size()));
  figures.profit_factor = ratio_of(won, lost);
}

}  // namespace

double bars_per_year(const Bars& bars) { return bars_per_year(bars, {0, bars.size()}); }

double bars_per_year(const Bars& bars, Range range) {
  if (range.size() < 2) return 0;
  const auto seconds = static_cast<double>(bars.time[range.end - 1] - bars.time[range.begin]);
  return static_cast<double>(range.size() - 1) / (seconds / (365.25 * seconds_per_day));
}

std::vector<double> bar_returns(const Ledger& ledger) {
  const std::vector<double>& equity = ledger.equity;
  std::vector<double> returns(equity.empty() ? 0 : equity.size() - 1);
  for (std::size_t row = 0; row < returns.size(); ++row) {
    returns[row] = equity[row] > 0 ? (equity[row + 1] - equity[row]) / equity[row] : 0;
  }
  return returns;
}

double tail_loss(std::span<const double> returns, double share) {
  if (returns.empty()) return 0;
  const auto size = static_cast<double>(returns.size());
  const double count = std::clamp(std::round(share * size), 1.0, size);
  std::vector<double> ordered(returns.begin(), returns.end());
  const auto tail_end = ordered.begin() + static_cast<std::ptrdiff_t>(count);
  std::nth_element(ordered.begin(), tail_end - 1, ordered.end());
  return 0.0 - std::accumulate(ordered.begin(), tail_end, 0.0) / count;
}

Performance measure(const Market& market, const Ledger& ledger) { return measure(market.bars(), ledger); }

Performance measure(const Bars& bars, const Ledger& ledger) {
  const std::vector<double> returns = bar_returns(ledger);
  if (returns.empty()) return {};
  const auto steps = static_cast<double>(returns.size());
  const auto flat_bars = std::count(ledger.positions.begin() + 1, ledger.positions.end(), Action::flat);
  Performance figures{.net_profit = ledger.net_profit(),
                      .total_return = ledger.net_profit() / ledger.equity.front(),
                      .max_drawdown = deepest_drawdown(ledger.equity),
                      .tail_loss = tail_loss(returns, 0.05),
                      .exposure = 1 - static_cast<double>(flat_bars) / steps,
                      .ruined = ledger.ruin_bar.has_value()};
  add_trade_figures(ledger.trades, figures);

  const double year = bars_per_year(bars, ledger.range);
  const Moments moments = moments_of(returns);
  figures.sharpe = ratio_of(moments.mean * std::sqrt(year), moments.deviation);
  figures.sortino = ratio_of(moments.mean * std::sqrt(year), downside_deviation(returns));
  const double annual_return = std::pow(std::max(1 + figures.total_return, 0.0), year / steps) - 1;
  if (std::isfinite(annual_return)) figures.annual_return = annual_return;
  figures.calmar = ratio_of(annual_return, figures.max_drawdown);
  return figures;
}

}  // namespace barq::env
