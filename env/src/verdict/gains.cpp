#include <algorithm>

#include "verdict/account_rows.hpp"
#include "verdict/parts.hpp"

namespace barq::env {
namespace {

/// What a share that is held into `bar` becomes, with its dividends reinvested.
double share_growth(const Bars& bars, std::size_t bar, bool adjusted) {
  return adjusted && !bars.adjustment.empty() ? bars.adjustment[bar] / bars.adjustment[bar - 1] : 1;
}

/// The mean value of the symbol's entries, as a share of the equity.
double usual_size(const AccountRows& rows, const Ledger& ledger) {
  double sum = 0;
  for (const Trade& trade : ledger.trades) sum += rows.return_of(trade, trade.entry_bar, trade.entry_price);
  return sum / static_cast<double>(std::max<std::size_t>(ledger.trades.size(), 1));
}

/// A stop fills at its level even where the price jumped over it, which pays any decisions at all. So here a position
/// lasts until the next decision fills, and the opposite decisions gain exactly the opposite.
void add_timing(const AccountRows& rows, const Ledger& ledger, double weight, const GainOptions& options,
                std::vector<double>& timing) {
  const Bars& bars = rows.basket.market(rows.symbol).bars();
  const auto position = [&](std::size_t bar) { return direction(ledger.positions[bar - ledger.range.begin]); };
  double net_position = 0;
  double counted = 0;
  for (std::size_t bar = ledger.range.begin + 1; bar < ledger.range.end; ++bar) {
    if (!options.counts(bars.time[bar])) continue;
    net_position += position(bar);
    counted += 1;
  }
  const double mean_position = net_position / std::max(counted, 1.0);
  for (std::size_t bar = ledger.range.begin + 1; bar < ledger.range.end; ++bar) {
    const double gap = bars.open[bar] * share_growth(bars, bar, options.adjusted) - bars.close[bar - 1];
    const double body = (bars.close[bar] - bars.open[bar]) * share_growth(bars, bar, options.adjusted);
    const double gain = (position(bar - 1) - mean_position) * gap + (position(bar) - mean_position) * body;
    timing[rows.of(bar)] += weight * 1e4 * gain / bars.close[bar - 1];
  }
}

void add_dividends(const AccountRows& rows, const Ledger& ledger, std::vector<double>& returns) {
  const Bars& bars = rows.basket.market(rows.symbol).bars();
  for (const Trade& trade : ledger.trades) {
    for (std::size_t bar = trade.entry_bar + 1; bar <= trade.exit_bar; ++bar) {
      const double dividend = bars.open[bar] * (share_growth(bars, bar, true) - 1);
      returns[rows.of(bar)] += rows.return_of(trade, bar, direction(trade.side) * dividend);
    }
  }
}

}  // namespace

Gains gains_of(const Basket& basket, const BasketLedger& ledger, const GainOptions& options) {
  Gains gains{.returns = bar_returns(ledger.account)};
  gains.timing.resize(gains.returns.size());
  std::vector<double> sizes;
  double total_size = 0;
  for (std::size_t symbol = 0; symbol < basket.size(); ++symbol) {
    total_size += sizes.emplace_back(usual_size({basket, ledger.account, symbol}, ledger.symbols[symbol]));
  }
  for (std::size_t symbol = 0; symbol < basket.size(); ++symbol) {
    if (sizes[symbol] <= 0) continue;
    const AccountRows rows{basket, ledger.account, symbol};
    add_timing(rows, ledger.symbols[symbol], sizes[symbol] / total_size, options, gains.timing);
    if (options.adjusted) add_dividends(rows, ledger.symbols[symbol], gains.returns);
  }
  for (std::size_t row = 0; row < gains.returns.size(); ++row) {
    if (options.counts(basket.calendar().time[ledger.account.range.begin + 1 + row])) continue;
    gains.returns[row] = gains.timing[row] = 0;
  }
  return gains;
}

}  // namespace barq::env
