#include <algorithm>
#include <cmath>

#include "verdict/leaks.hpp"
#include "verdict/parts.hpp"

// Faults of the bars or of the decisions that make a profit which no trader could have had.
namespace barq::env {
namespace {

constexpr std::size_t furthest_look_ahead = 64;
constexpr std::size_t most_checked_changes = 4096;

struct Agreement {
  double moves = 0;
  double agreeing = 0;

  double share() const { return moves > 0 ? agreeing / moves : 0.5; }
};

/// [bars later - 1]
using Agreements = std::array<Agreement, furthest_look_ahead + 1>;

void count_agreements(const Bars& bars, const Ledger& ledger, bool with_exits, Agreements& agreements) {
  const std::size_t stride = ledger.trades.size() / most_checked_changes + 1;
  std::size_t changes = 0;
  for (std::size_t row = 1; row < ledger.decisions.size(); ++row) {
    const int change = direction(ledger.decisions[row]) - direction(ledger.decisions[row - 1]);
    if (change == 0 || (!with_exits && ledger.decisions[row] == Action::flat)) continue;
    if (changes++ % stride != 0) continue;
    const std::size_t bar = ledger.range.begin + row;
    for (std::size_t later = 1; later <= agreements.size() && bar + later < ledger.range.end; ++later) {
      const double move = bars.close[bar + later] - bars.close[bar + later - 1];
      agreements.at(later - 1).moves += move != 0 ? 1 : 0;
      agreements.at(later - 1).agreeing += change * move > 0 ? 1 : 0;
    }
  }
}

}  // namespace

// A signal that reads a later close turns when that bar moves. Skill, however great, fades from bar to bar instead.
std::optional<LookAhead> find_look_ahead(const Basket& basket, const BasketLedger& ledger, std::size_t entries) {
  for (const bool with_exits : {true, false}) {
    Agreements agreements{};
    for (std::size_t symbol = 0; symbol < basket.size(); ++symbol) {
      count_agreements(basket.market(symbol).bars(), ledger.symbols[symbol], with_exits, agreements);
    }
    // An edge at a rare event also has good entries, though not nearly all of them.
    const double least_share = with_exits ? 0.78 : 0.95;
    for (std::size_t later = 1; later <= furthest_look_ahead; ++later) {
      const Agreement& seen = agreements.at(later - 1);
      const double share = seen.share();
      const double standard_errors = (2 * share - 1) * std::sqrt(std::min(seen.moves, static_cast<double>(entries)));
      if (share >= least_share && standard_errors >= 4 && share - agreements.at(later).share() >= 0.2) {
        return LookAhead{later, share};
      }
    }
  }
  return std::nullopt;
}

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
