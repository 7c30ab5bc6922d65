#include <algorithm>
#include <limits>

#include "verdict/parts.hpp"

namespace barq::env {
namespace {

constexpr std::size_t price_step_bars = 128;

/// The least distance between the prices of one block of bars; 0 where all are equal. A file's decimals can change
/// over the years, and a contract's step can be many points.
double price_step(const Bars& bars, std::size_t block) {
  const std::size_t end = std::min((block + 1) * price_step_bars, bars.size());
  std::vector<double> prices;
  for (std::size_t bar = end - std::min(end, price_step_bars); bar < end; ++bar) {
    prices.insert(prices.end(), {bars.high[bar], bars.low[bar], bars.close[bar]});
  }
  std::sort(prices.begin(), prices.end());
  double step = 0;
  for (std::size_t index = 1; index < prices.size(); ++index) {
    const double distance = prices[index] - prices[index - 1];
    if (distance > 1e-12 * prices[index] && (step == 0 || distance < step)) step = distance;
  }
  return step;
}

/// What one price step on every trade would cost.
double cost_of_one_step(const Bars& bars, const Ledger& ledger) {
  double cost = 0;
  double step = 0;
  std::size_t block = std::numeric_limits<std::size_t>::max();
  for (const Trade& trade : ledger.trades) {
    if (trade.entry_bar / price_step_bars != block) {
      block = trade.entry_bar / price_step_bars;
      step = std::max(price_step(bars, block), bars.point);
    }
    cost += trade.value * step / trade.entry_price;
  }
  return cost;
}

Ledger played_one_bar_late(const Basket& basket, const BasketLedger& ledger) {
  std::vector<std::vector<Action>> late;
  for (const Ledger& own : ledger.symbols) {
    std::vector<Action>& decisions = late.emplace_back(own.decisions.size(), Action::flat);
    if (!decisions.empty()) std::copy(own.decisions.begin(), own.decisions.end() - 1, decisions.begin() + 1);
  }
  return simulate(basket, ledger.account.range, late).account;
}

}  // namespace

Stress stress_test(const Basket& basket, const BasketLedger& ledger) {
  const Ledger& account = ledger.account;
  const Ledger delayed = played_one_bar_late(basket, ledger);
  Stress stress{.late_net_profit = delayed.net_profit()};
  if (account.trades.empty()) return stress;

  const double mean_return = moments_of(bar_returns(account)).mean;
  if (mean_return > 0) stress.late_share = moments_of(bar_returns(delayed)).mean / mean_return;

  double traded_value = 0;
  double paid = 0;
  for (const Trade& trade : account.trades) {
    traded_value += trade.value;
    paid += trade.costs.spread + trade.costs.commission + trade.costs.slippage;
  }
  const double profit = std::max(account.net_profit(), 0.0);
  stress.break_even_bp = 1e4 * profit / traded_value;
  stress.break_even_per_trade = profit / static_cast<double>(account.trades.size());
  stress.paid_bp = 1e4 * paid / traded_value;

  double one_step = 0;
  for (std::size_t symbol = 0; symbol < basket.size(); ++symbol) {
    one_step += cost_of_one_step(basket.market(symbol).bars(), ledger.symbols[symbol]);
  }
  if (one_step > 0) stress.break_even_steps = profit / one_step;
  return stress;
}

}  // namespace barq::env
