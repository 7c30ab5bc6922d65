#include <algorithm>

#include "verdict/parts.hpp"

namespace barq::env {
namespace {

bool left_at_level(const Trade& trade) {
  return trade.exit == ExitReason::stop_loss || trade.exit == ExitReason::take_profit;
}

/// What a share that is held into `bar` becomes, with its dividends reinvested.
double share_growth(const Bars& bars, std::size_t bar, bool adjusted) {
  return adjusted && !bars.adjustment.empty() ? bars.adjustment[bar] / bars.adjustment[bar - 1] : 1;
}

/// One symbol's place in the account.
struct AccountRows {
  const Basket& basket;
  const Ledger& account;
  std::size_t symbol;

  /// The index in Gains of one of the symbol's bars, which is not the first of its range.
  std::size_t of(std::size_t bar) const { return basket.calendar_bar(symbol, bar) - account.range.begin - 1; }

  /// The account's return on `bar` when the trade's price moves by `move` in its favour.
  double return_of(const Trade& trade, std::size_t bar, double move) const {
    const double equity = account.equity[of(bar)];
    return equity > 0 ? trade.value * move / trade.entry_price / equity : 0;
  }
};

/// The mean value of the symbol's entries, as a share of the equity.
double usual_size(const AccountRows& rows, const Ledger& ledger) {
  double sum = 0;
  for (const Trade& trade : ledger.trades) sum += rows.return_of(trade, trade.entry_bar, trade.entry_price);
  return sum / static_cast<double>(std::max<std::size_t>(ledger.trades.size(), 1));
}

/// A stop fills at its level even where the price jumped over it, which pays any decisions at all. So a trade counts
/// here until the close of the bar that stopped it, and then no path of prices favours decisions without skill.
void add_timing(const AccountRows& rows, const Ledger& ledger, double weight, const GainOptions& options,
                std::vector<double>& timing) {
  const Bars& bars = rows.basket.market(rows.symbol).bars();
  const auto add = [&](std::size_t bar, double position, double from, double to) {
    timing[rows.of(bar)] += weight * position * 1e4 * (to - from) / bars.close[bar - 1];
  };
  for (const Trade& trade : ledger.trades) {
    for (std::size_t bar = trade.entry_bar; bar <= trade.exit_bar; ++bar) {
      const double to = bar == trade.exit_bar && !left_at_level(trade) ? trade.exit_bid : bars.close[bar];
      if (bar == trade.entry_bar) {
        add(bar, direction(trade.side), trade.entry_bid, to);
      } else {
        add(bar, direction(trade.side), bars.close[bar - 1], to * share_growth(bars, bar, options.adjusted));
      }
    }
  }

  double net_position = 0;
  double counted = 0;
  for (std::size_t row = 1; row < ledger.range.size(); ++row) {
    if (!options.counts(bars.time[ledger.range.begin + row])) continue;
    net_position += direction(ledger.positions[row]);
    counted += 1;
  }
  const double mean_position = net_position / std::max(counted, 1.0);
  for (std::size_t bar = ledger.range.begin + 1; bar < ledger.range.end; ++bar) {
    add(bar, -mean_position, bars.close[bar - 1], bars.close[bar] * share_growth(bars, bar, options.adjusted));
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

struct Fill {
  std::size_t bar = 0;  ///< whose return holds the difference
  double price = 0;
};

Fill other_fill(const Bars& bars, std::size_t bar, std::size_t end, OtherFill other) {
  if (other == OtherFill::last_close) return {bar, bars.close[bar - 1]};
  if (other == OtherFill::next_close) return {bar, bars.close[bar]};
  // A file of closes alone has no range anywhere.
  constexpr std::size_t longest_halt = 20;
  for (std::size_t later = bar; later < std::min(bar + longest_halt, end); ++later) {
    if (bars.high[later] > bars.low[later]) return {later, bars.open[later]};
  }
  return {bar, bars.open[bar]};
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

std::optional<double> exit_credit(const Basket& basket, const BasketLedger& ledger) {
  std::optional<double> credit;
  for (std::size_t symbol = 0; symbol < basket.size(); ++symbol) {
    const AccountRows rows{basket, ledger.account, symbol};
    const Bars& bars = basket.market(symbol).bars();
    for (const Trade& trade : ledger.symbols[symbol].trades) {
      if (!left_at_level(trade)) continue;
      const double saved = direction(trade.side) * (trade.exit_bid - bars.close[trade.exit_bar]);
      credit = credit.value_or(0) + rows.return_of(trade, trade.exit_bar, saved);
    }
  }
  return credit;
}

std::vector<double> fill_credits(const Basket& basket, const BasketLedger& ledger, OtherFill other) {
  std::vector<double> credits(ledger.account.range.size() - 1);
  for (std::size_t symbol = 0; symbol < basket.size(); ++symbol) {
    const AccountRows rows{basket, ledger.account, symbol};
    const Bars& bars = basket.market(symbol).bars();
    const Ledger& own = ledger.symbols[symbol];
    for (const Trade& trade : own.trades) {
      const auto add = [&](std::size_t bar, int bought) {
        const Fill fill = other_fill(bars, bar, own.range.end, other);
        credits[rows.of(fill.bar)] += rows.return_of(trade, fill.bar, bought * (fill.price - bars.open[bar]));
      };
      add(trade.entry_bar, direction(trade.side));
      if (trade.exit == ExitReason::decision) add(trade.exit_bar, -direction(trade.side));
    }
  }
  return credits;
}

}  // namespace barq::env
