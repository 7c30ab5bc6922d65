#include "market/sample_markets.hpp"

#include <cmath>

#include "barq/env/synthetic.hpp"
#include "barq/kernels/random.hpp"

namespace barq::env {

Bars sample_bars(std::size_t count, std::uint64_t seed) {
  const Bars walk = make_synthetic({.kind = SyntheticKind::noise, .bars = 2 * count}, seed).bars;
  kernels::RandomStream random(seed);
  const auto on_grid = [](double price) { return std::round(price * 1000) / 1000; };
  Bars bars{.point = 0.001};
  for (std::size_t bar = 0; bars.size() < count; bar += random.below(4) == 0 ? 2 : 1) {
    bars.time.push_back(walk.time[bar]);
    bars.open.push_back(on_grid(walk.open[bar]));
    bars.high.push_back(on_grid(walk.high[bar]));
    bars.low.push_back(on_grid(walk.low[bar]));
    bars.close.push_back(on_grid(walk.close[bar]));
    bars.spread.push_back(random.below(20));
  }
  return bars;
}

std::vector<Market> sample_markets(const Bars& bars) {
  const MarketRules costly{.contract_size = 1000,
                           .min_spread = 0.005,
                           .commission = {.rate = 2e-5, .per_lot = 3},
                           .slippage = 0.002,
                           .swap = {.long_rate = -7, .short_rate = 2}};

  MarketRules everything = costly;
  everything.size = {Sizing::Kind::lots, 25};
  everything.leverage = 300;
  everything.stop_out = 0.6;
  everything.stop_loss = Distance{.amount = 2, .in_atr = true};
  everything.take_profit = Distance{.amount = 0.15};

  MarketRules bracketed = costly;
  bracketed.size = {Sizing::Kind::fraction, 20};
  bracketed.swap.rollover = 22 * 3600;
  bracketed.stop_loss = Distance{.amount = 0.05};
  bracketed.take_profit = Distance{.amount = 0.04};

  MarketRules long_only = costly;
  long_only.spread = 0.01;
  long_only.swap.triple.reset();
  long_only.swap.unit = SwapUnit::percent;
  long_only.take_profit = Distance{.amount = 1.5, .in_atr = true};
  long_only.long_only = true;

  MarketRules reckless = costly;
  reckless.size = {Sizing::Kind::units, 40000};

  return {Market(bars, {.spread = 0}),
          Market(bars, costly),
          Market(bars, everything),
          Market(bars, everything, {.kind = RewardKind::volatility_scaled, .volatility_period = 20}),
          Market(bars, bracketed),
          Market(bars, long_only, {.kind = RewardKind::candle}),
          Market(bars, long_only),
          Market(bars, reckless)};
}

std::vector<Action> sample_actions(std::size_t count, std::uint64_t seed) {
  kernels::RandomStream random(seed, 1);
  std::vector<Action> actions(count);
  Action held = Action::flat;
  for (Action& action : actions) {
    if (random.uniform() < 0.3) held = every_action.at(random.below(action_count));
    action = held;
  }
  return actions;
}

}  // namespace barq::env
