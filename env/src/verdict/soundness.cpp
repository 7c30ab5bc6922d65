#include <algorithm>
#include <cmath>

#include "verdict/leaks.hpp"
#include "verdict/parts.hpp"

// Faults of the bars that make a profit which no trader could have had.
namespace barq::env {

std::optional<DroppedPrices> find_dropped_prices(const Basket& basket, const BasketLedger& ledger) {
  std::optional<DroppedPrices> found;
  for (std::size_t symbol = 0; symbol < basket.size(); ++symbol) {
    const Bars& bars = basket.market(symbol).bars();
    if (bars.dropped.empty()) continue;
    if (!found) found.emplace();
    for (const Trade& trade : ledger.symbols[symbol].trades) {
      const auto next = std::upper_bound(bars.dropped.begin(), bars.dropped.end(), bars.time[trade.entry_bar - 1]);
      if (next == bars.dropped.end()) break;
      // The bars may end only because the price did not come back.
      const bool outlasts_bars = trade.exit == ExitReason::end && trade.exit_bar + 1 == bars.size();
      if (*next > bars.time[trade.exit_bar] && !outlasts_bars) continue;
      found->first = found->trades++ == 0 ? *next : std::min(found->first, *next);
    }
  }
  return found;
}

bool trades_averaged_bars(const Basket& basket, const BasketLedger& ledger) {
  for (std::size_t symbol = 0; symbol < basket.size(); ++symbol) {
    const Ledger& own = ledger.symbols[symbol];
    if (own.trades.empty()) continue;
    const Bars& bars = basket.market(symbol).bars();
    double from_middle = 0;
    double bodies = 0;
    for (std::size_t bar = own.range.begin + 1; bar < own.range.end; ++bar) {
      from_middle += std::abs(bars.open[bar] - (bars.open[bar - 1] + bars.close[bar - 1]) / 2);
      bodies += std::abs(bars.close[bar - 1] - bars.open[bar - 1]);
    }
    // Real opens are half a body away from its middle, or further.
    if (from_middle < 0.2 * bodies) return true;
  }
  return false;
}

std::optional<std::vector<std::string>> find_leaking_columns(const Basket& basket, const BasketLedger& ledger) {
  std::optional<std::vector<std::string>> names;
  for (std::size_t symbol = 0; symbol < basket.size(); ++symbol) {
    const Bars& bars = basket.market(symbol).bars();
    const Range all{0, bars.size()};
    const Range judged = ledger.symbols[symbol].range;
    for (const Column& column : bars.extra) {
      if (!names) names.emplace();
      if (std::find(names->begin(), names->end(), column.name) != names->end()) continue;
      if (find_leak(bars, column, all) || (judged != all && find_leak(bars, column, judged))) {
        names->push_back(column.name);
      }
    }
  }
  return names;
}

}  // namespace barq::env
