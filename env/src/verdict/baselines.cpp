#include <algorithm>

#include "barq/kernels/random.hpp"
#include "verdict/parts.hpp"

namespace barq::env {
namespace {

constexpr std::uint32_t baseline_purpose = 0x42415345;

/// Uniform actions that change about as often as the ledger's did, so that they pay like costs.
std::vector<Action> random_decisions(const Ledger& ledger) {
  double changes = 0;
  for (std::size_t row = 1; row < ledger.decisions.size(); ++row) {
    changes += ledger.decisions[row] != ledger.decisions[row - 1] ? 1 : 0;
  }
  // A third of the draws repeat the action.
  const double draw_chance = std::max(1.5 * changes / static_cast<double>(ledger.decisions.size()), 0.02);

  kernels::RandomStream random(0, baseline_purpose);
  std::vector<Action> decisions(ledger.decisions.size());
  Action action = Action::flat;
  for (std::size_t row = 0; row < decisions.size(); ++row) {
    if (row == 0 || random.uniform() < draw_chance) action = every_action.at(random.below(action_count));
    decisions[row] = action;
  }
  return decisions;
}

/// The side of the move since `lookback` ago; flat while the bars do not reach that far back.
std::vector<Action> trend_decisions(const Bars& bars, Range range, Duration lookback) {
  std::vector<Action> decisions(range.size(), Action::flat);
  for (std::size_t bar = range.begin; bar < range.end; ++bar) {
    const std::size_t known = bars.index_at(advance(bars.time[bar], lookback, -1) + 1);
    const double move = known > 0 ? bars.close[bar] - bars.close[known - 1] : 0;
    if (move != 0) decisions[bar - range.begin] = move > 0 ? Action::buy : Action::sell;
  }
  return decisions;
}

/// To hold is to hold through everything, on either side.
Basket without_exits(const Basket& basket) {
  std::vector<Market> markets;
  markets.reserve(basket.size());
  for (const Market& market : basket.markets()) {
    MarketRules rules = market.rules();
    rules.stop_loss.reset();
    rules.take_profit.reset();
    rules.long_only = false;
    markets.emplace_back(market.bars(), rules);
  }
  return basket.with(std::move(markets));
}

}  // namespace

std::vector<Baseline> play_baselines(const Basket& basket, const BasketLedger& ledger, const Evidence& evidence) {
  std::vector<Baseline> baselines;
  const auto play = [&](const char* name, const Basket& in, const auto& decide) {
    std::vector<std::vector<Action>> decisions(basket.size());
    for (std::size_t symbol = 0; symbol < basket.size(); ++symbol) {
      decisions[symbol] = decide(basket.market(symbol).bars(), ledger.symbols[symbol]);
    }
    Ledger played = simulate(in, ledger.account.range, decisions).account;
    const Performance figures = measure(basket.calendar(), played);
    baselines.push_back({name, figures, std::move(played.equity)});
  };
  const auto always = [](Action action) {
    return [action](const Bars&, const Ledger& own) { return std::vector(own.range.size(), action); };
  };

  const Basket holding = without_exits(basket);
  play("flat", holding, always(Action::flat));
  play("buy_and_hold", holding, always(Action::buy));
  play("short", holding, always(Action::sell));
  play("random", basket, [](const Bars&, const Ledger& own) { return random_decisions(own); });
  play("trend", holding,
       [&](const Bars& bars, const Ledger& own) { return trend_decisions(bars, own.range, evidence.trend_lookback); });
  return baselines;
}

}  // namespace barq::env
