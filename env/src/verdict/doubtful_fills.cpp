#include <algorithm>
#include <functional>
#include <numeric>

#include "verdict/account_rows.hpp"
#include "verdict/parts.hpp"

// What the returns owe to prices that the bars show, and that an order might not have had.
namespace barq::env {
namespace {

bool left_at_level(const Trade& trade) {
  return trade.exit == ExitReason::stop_loss || trade.exit == ExitReason::take_profit;
}

/// Prices at which an order might have filled instead of at the next open.
enum class OtherFill { last_close, next_close, next_trade };

struct FillInstead {
  std::size_t bar = 0;  ///< whose return holds the difference
  double price = 0;
};

FillInstead other_fill(const Bars& bars, std::size_t bar, std::size_t end, OtherFill other) {
  if (other == OtherFill::last_close) return {bar, bars.close[bar - 1]};
  if (other == OtherFill::next_close) return {bar, bars.close[bar]};
  // A file of closes alone has no range anywhere.
  constexpr std::size_t longest_halt = 20;
  for (std::size_t later = bar; later < std::min(bar + longest_halt, end); ++later) {
    if (bars.high[later] > bars.low[later]) return {later, bars.open[later]};
  }
  return {bar, bars.open[bar]};
}

/// For each return, the part that the orders earned over filling at the other price.
std::vector<double> fill_credits(const Basket& basket, const BasketLedger& ledger, OtherFill other) {
  std::vector<double> credits(ledger.account.range.size() - 1);
  for (std::size_t symbol = 0; symbol < basket.size(); ++symbol) {
    const AccountRows rows{basket, ledger.account, symbol};
    const Bars& bars = basket.market(symbol).bars();
    const Ledger& own = ledger.symbols[symbol];
    for (const Trade& trade : own.trades) {
      const auto add = [&](std::size_t bar, int bought) {
        const FillInstead fill = other_fill(bars, bar, own.range.end, other);
        credits[rows.of(fill.bar)] += rows.return_of(trade, fill.bar, bought * (fill.price - bars.open[bar]));
      };
      add(trade.entry_bar, direction(trade.side));
      if (trade.exit == ExitReason::decision) add(trade.exit_bar, -direction(trade.side));
    }
  }
  return credits;
}

std::optional<double> confidence_without(std::span<const double> returns, std::span<const double> credits) {
  if (probabilistic_sharpe(moments_of(credits)).value_or(0) < edge_confidence) return std::nullopt;
  std::vector<double> rest(returns.size());
  std::transform(returns.begin(), returns.end(), credits.begin(), rest.begin(), std::minus());
  return probabilistic_sharpe(moments_of(rest)).value_or(0);
}

}  // namespace

std::optional<double> exit_credit(const Basket& basket, const BasketLedger& ledger) {
  std::optional<double> credit;
  for (std::size_t symbol = 0; symbol < basket.size(); ++symbol) {
    const AccountRows rows{basket, ledger.account, symbol};
    const Bars& bars = basket.market(symbol).bars();
    for (const Trade& trade : ledger.symbols[symbol].trades) {
      if (!left_at_level(trade)) continue;
      const bool is_last = trade.exit_bar + 1 == ledger.symbols[symbol].range.end;
      const double later = is_last ? bars.close[trade.exit_bar] : bars.open[trade.exit_bar + 1];
      const double saved = direction(trade.side) * (trade.exit_bid - later);
      credit = credit.value_or(0) + rows.return_of(trade, trade.exit_bar, saved);
    }
  }
  return credit;
}

std::optional<double> confidence_without_bounces(const Basket& basket, const BasketLedger& ledger,
                                                 std::span<const double> returns) {
  const auto total = [](const std::vector<double>& values) {
    return std::accumulate(values.begin(), values.end(), 0.0);
  };
  const std::vector<double> from_gaps = fill_credits(basket, ledger, OtherFill::last_close);
  const bool turns_back = total(fill_credits(basket, ledger, OtherFill::next_close)) > total(from_gaps) / 2;
  return turns_back ? confidence_without(returns, from_gaps) : std::nullopt;
}

std::optional<double> confidence_without_stale_fills(const Basket& basket, const BasketLedger& ledger,
                                                     std::span<const double> returns) {
  return confidence_without(returns, fill_credits(basket, ledger, OtherFill::next_trade));
}

std::optional<double> confidence_without_sundays(const Bars& bars, Range range, std::span<const double> returns) {
  constexpr int saturday = 5;
  constexpr int sunday = 6;
  std::array<std::size_t, 7> counts{};
  std::vector<double> on_sundays(returns.size());
  for (std::size_t row = 0; row < returns.size(); ++row) {
    const int day = weekday(bars.time[range.begin + 1 + row]);
    ++counts.at(day);
    if (day == sunday) on_sundays[row] = returns[row];
  }
  return 2 * counts[saturday] < counts[sunday] ? confidence_without(returns, on_sundays) : std::nullopt;
}

}  // namespace barq::env
