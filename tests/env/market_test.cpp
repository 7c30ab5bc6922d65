#include "barq/env/market.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <set>
#include <tuple>

#include "barq/env/account.hpp"
#include "barq/env/device_market.hpp"
#include "market/sample_markets.hpp"
#include "support/catch.hpp"
#include "support/device.hpp"

namespace barq::env {
namespace {

using enum Action;
using test::has;

/// Rows of open, high, low and close, `hours` apart from Monday 1 January 2024.
Bars priced_bars(const std::vector<std::array<double, 4>>& rows, int hours = 1) {
  Bars bars{.point = 0.01};
  for (const auto& [open, high, low, close] : rows) {
    bars.time.push_back(make_time({2024, 1, 1}) + static_cast<Time>(bars.size()) * hours * 3600);
    bars.open.push_back(open);
    bars.high.push_back(high);
    bars.low.push_back(low);
    bars.close.push_back(close);
  }
  return bars;
}

Bars level_bars(const std::vector<double>& prices, int hours = 1) {
  std::vector<std::array<double, 4>> rows;
  rows.reserve(prices.size());
  for (const double price : prices) rows.push_back({price, price, price, price});
  return priced_bars(rows, hours);
}

MarketRules in_units(double units, MarketRules rules = {}) {
  rules.size = {Sizing::Kind::units, units};
  return rules;
}

/// The last decision is repeated to the end of the bars.
Ledger trade_through(const Bars& bars, const MarketRules& rules, std::vector<Action> decisions,
                     const RewardRules& reward = {}) {
  decisions.resize(bars.size(), decisions.back());
  return simulate(Market(bars, rules, reward), {0, bars.size()}, decisions);
}

Trade only_trade(const Ledger& ledger) {
  REQUIRE(ledger.trades.size() == 1);
  return ledger.trades.front();
}

void require_passed(const std::vector<kernels::Check>& checks) {
  REQUIRE(checks.size() == 4);
  for (const kernels::Check& check : checks) {
    INFO(check.name << ": " << check.error);
    CHECK(check.passed());
  }
}

TEST_CASE("An order fills at the next open, and the old position bears the gap", "[market]") {
  const Ledger ledger = trade_through(level_bars({100, 102, 105, 101}), in_units(1), {buy, sell});
  REQUIRE(ledger.trades.size() == 2);
  CHECK(ledger.trades[0].entry_price == 102);
  CHECK(ledger.trades[0].exit_price == 105);
  CHECK(ledger.trades[1].exit == ExitReason::end);
  CHECK(ledger.equity == std::vector<double>{10000, 10000, 10003, 10007});
  CHECK(ledger.positions == std::vector{flat, buy, sell, sell});
  CHECK(ledger.rewards[0] == 0);
  CHECK(ledger.rewards[1] == Approx(1e4 * 3 / 102));
}

TEST_CASE("A short gains a fall and loses a rise, and staying flat costs nothing", "[market]") {
  CHECK(trade_through(level_bars({100, 100, 90}), in_units(1), {sell, flat}).net_profit() == 10);
  CHECK(trade_through(level_bars({100, 100, 110}), in_units(1), {sell, flat}).net_profit() == -10);
  const Ledger idle = trade_through(level_bars({100, 100, 110}), {.spread = 1, .commission = {0.01, 2}}, {flat});
  CHECK(idle.trades.empty());
  CHECK(idle.net_profit() == 0);
  CHECK(trade_through(level_bars({100, 100, 90}), {.long_only = true}, {sell}).trades.empty());
}

TEST_CASE("Commission is paid on each side", "[market]") {
  const Bars small_rise = level_bars({0.2166, 0.2166, 0.2183});
  CHECK(only_trade(trade_through(small_rise, in_units(1500, {.commission = {.rate = 0.004}}), {buy, flat})).profit ==
        Approx(-0.0594));

  const Bars level = level_bars({100, 100, 100, 100, 100});
  const Market market(level, in_units(1, {.commission = {.rate = 0.001}}));
  Account account(market, {0, level.size()});
  CHECK(account.step(buy).profit == Approx(-0.10));
  CHECK(account.step(buy).profit == 0);
  CHECK(account.step(sell).profit == Approx(-0.20));
  CHECK(account.step(flat).profit == Approx(-0.10));
  CHECK_THROWS_WITH(account.step(flat), has("last bar"));

  for (const double price : {1.1, 2000.0}) {
    const MarketRules rules{.size = {Sizing::Kind::lots, 0.5}, .contract_size = 100000, .commission = {.per_lot = 2}};
    CHECK(trade_through(level_bars({price, price, price}), rules, {buy, flat}).net_profit() == Approx(-2));
  }
}

TEST_CASE("Buying pays the fill bar's spread, and every fill slips", "[market]") {
  Bars bars = level_bars({1.1398, 1.1398, 1.1398});
  bars.point = 0.00001;
  bars.spread = {99, 21, 5};
  const Trade bought = only_trade(trade_through(bars, {}, {buy, flat}));
  CHECK(bought.entry_price == Approx(1.14001).epsilon(1e-12));
  CHECK(bought.exit_price == 1.1398);
  CHECK(bought.units == Approx(10000 / 1.14001).epsilon(1e-12));

  const Trade sold =
      only_trade(trade_through(bars, in_units(1e5, {.min_spread = 1e-4, .slippage = 2e-5}), {sell, flat}));
  CHECK(sold.entry_price == Approx(1.13978).epsilon(1e-12));
  CHECK(sold.exit_price == Approx(1.13992).epsilon(1e-12));
  CHECK(sold.costs.spread == Approx(10));
  CHECK(sold.costs.slippage == Approx(4));

  CHECK(Market(bars, {.spread = 3e-4}).spread(1) == 3e-4);
  CHECK(Market(bars, {.point = 1e-4}).spread(1) == Approx(21e-4));
  CHECK(Market(bars, {}).warnings({0, 3}).empty());
  CHECK(Market(bars, {.spread = 0}).warnings({0, 3}).at(0).code == "zero_spread");
}

TEST_CASE("Swap counts Wednesday's night three times and a weekend once", "[market]") {
  MarketRules rules{.size = {Sizing::Kind::lots, 1}, .contract_size = 100000, .swap = {-7, 2}};
  const Bars monday_to_wednesday = level_bars(std::vector(6, 1.1), 12);
  CHECK(trade_through(monday_to_wednesday, rules, {buy}).net_profit() == Approx(-14));
  CHECK(trade_through(monday_to_wednesday, rules, {sell}).net_profit() == Approx(4));

  const auto nights_of = [&](const Bars& bars) {
    const Market market(bars, rules);
    std::vector<double> nights;
    for (std::size_t bar = 1; bar < bars.size(); ++bar) nights.push_back(market.nights(bar));
    return nights;
  };
  const Bars every_day = level_bars(std::vector(9, 1.1), 24);
  Bars weekdays = level_bars(std::vector(7, 1.1), 24);
  for (const std::size_t bar : {5, 6}) weekdays.time[bar] += 2 * seconds_per_day;
  for (const int hour : {0, 17, 22}) {
    rules.swap.rollover = hour * 3600;
    CHECK(nights_of(weekdays) == std::vector<double>{1, 1, 3, 1, 1, 1});
    CHECK(nights_of(every_day) == std::vector<double>{1, 1, 3, 1, 1, 0, 0, 1});
  }
  const Bars hours = level_bars(std::vector(24, 1.1));
  CHECK(nights_of(hours)[21] == 1);
  rules.swap.triple = 4;
  CHECK(nights_of(weekdays) == std::vector<double>{1, 1, 1, 1, 3, 1});
  rules.swap.triple.reset();
  CHECK(nights_of(weekdays) == std::vector<double>{1, 1, 1, 1, 3, 1});
  CHECK(nights_of(every_day) == std::vector<double>(8, 1));
}

TEST_CASE("Stops and targets fill at their level, or at the open after a gap", "[market]") {
  const MarketRules bracket = in_units(1, {.stop_loss = Distance{2}, .take_profit = Distance{3}});
  const std::array<double, 4> still{100, 100, 100, 100};

  const Trade both = only_trade(trade_through(priced_bars({still, {100, 104, 97, 101}, still}), bracket, {buy, flat}));
  CHECK(both.exit_price == 98);
  CHECK(both.exit_bar == 1);
  CHECK(both.exit == ExitReason::stop_loss);
  CHECK(both.ambiguous);

  const Trade gapped =
      only_trade(trade_through(level_bars({100, 100, 85}), in_units(1, {.stop_loss = Distance{2.5}}), {buy}));
  CHECK(gapped.exit_price == 85);
  CHECK(gapped.exit == ExitReason::stop_loss);
  CHECK_FALSE(gapped.ambiguous);
  CHECK(only_trade(trade_through(priced_bars({still, still, {105, 105, 90, 90}}), bracket, {buy})).exit_price == 105);

  MarketRules with_spread = bracket;
  with_spread.spread = 0.5;
  CHECK(only_trade(trade_through(priced_bars({still, {100, 101.5, 100, 100}}), with_spread, {sell})).exit_price == 102);
  CHECK(only_trade(trade_through(priced_bars({still, {100, 100, 97, 99}}), with_spread, {sell})).exit ==
        ExitReason::end);
  CHECK(only_trade(trade_through(priced_bars({still, {100, 100, 96.5, 99}}), with_spread, {sell})).exit_price == 97);

  // 1.1398 - 1.1348 is just under 0.005 in binary.
  const Bars exact = priced_bars({{1.1398, 1.1398, 1.1398, 1.1398}, {1.1398, 1.14, 1.1348, 1.14}});
  CHECK(only_trade(trade_through(exact, {.stop_loss = Distance{0.005}}, {buy})).exit == ExitReason::stop_loss);
}

TEST_CASE("After a stop the next decision is taken from flat", "[market]") {
  const Bars bars = level_bars({100, 100, 101, 90, 91, 92});
  const Market market(bars, in_units(1, {.stop_loss = Distance{2}}));
  std::vector<Action> seen;
  std::vector<double> open_profits;
  const Ledger eager = simulate(market, {0, 6}, [&](std::size_t, Action position, double open_profit) {
    seen.push_back(position);
    open_profits.push_back(open_profit);
    return buy;
  });
  CHECK(seen == std::vector{flat, buy, buy, flat, buy, buy});
  CHECK(open_profits == std::vector<double>{0, 0, 0.5, 0, 0, 0.5});
  CHECK(eager.trades.at(1).entry_price == 91);

  std::vector<std::optional<Action>> once(6);
  once[0] = buy;
  CHECK(only_trade(simulate(market, {0, 6}, once)).exit_bar == 3);
}

TEST_CASE("An ATR stop keeps the distance that it had at the decision", "[market]") {
  std::vector<std::array<double, 4>> rows(20, {100, 101, 99, 100});
  rows.push_back({100, 130, 90, 100});
  const Trade trade = only_trade(trade_through(priced_bars(rows), {.stop_loss = Distance{2, true}}, {buy}));
  CHECK(trade.exit_price == Approx(96));
}

TEST_CASE("Ruin closes the position and ends the trading", "[market]") {
  const Bars falling = priced_bars({{100, 100, 100, 100}, {100, 100, 90, 99}, {99, 99, 99, 99}, {120, 120, 120, 120}});
  const Ledger stopped_out = trade_through(falling, in_units(1000, {.leverage = 20}), {buy});
  CHECK(only_trade(stopped_out).exit_price == 92.5);
  CHECK(only_trade(stopped_out).exit == ExitReason::ruin);
  CHECK(stopped_out.equity == std::vector<double>{10000, 2500, 2500, 2500});
  CHECK(stopped_out.ruin_bar == 1);

  const Ledger gapped = trade_through(falling, in_units(1000), {flat, sell, buy});
  CHECK(only_trade(gapped).exit_price == 120);
  CHECK(gapped.equity.back() == -11000);
  CHECK(gapped.positions.back() == flat);

  const Trade capped = only_trade(trade_through(level_bars({100, 100}), in_units(5000, {.leverage = 20}), {buy}));
  CHECK(capped.units == 2000);
  CHECK(capped.capped);
  CHECK_FALSE(
      only_trade(trade_through(level_bars({1.1, 1.1}), {.size = {.amount = 30}, .leverage = 30}, {buy})).capped);
}

TEST_CASE("The candle reward weighs the next body, and the scaled reward divides by past moves", "[market]") {
  const Bars bars = priced_bars({{99, 100, 99, 100}, {100, 101, 99, 100.1}, {100.1, 101, 99, 100}});
  const Market candle(bars, {.spread = 0.5}, {.kind = RewardKind::candle});
  CHECK(candle.reward(0, flat, buy) == Approx(20));
  CHECK(candle.reward(0, flat, sell) == Approx(-50));
  CHECK(candle.reward(0, buy, flat) == Approx(-10));
  CHECK(candle.reward(1, buy, sell) == Approx(20 / 1.001));
  const Market weighted(bars, {}, {.kind = RewardKind::candle, .right = 1, .wrong = -3, .flat = 0.5});
  CHECK(weighted.reward(0, flat, buy) == Approx(10));
  CHECK(weighted.reward(0, flat, sell) == Approx(-30));
  CHECK(weighted.reward(0, flat, flat) == Approx(5));

  const RewardRules scaled{.kind = RewardKind::volatility_scaled, .volatility_period = 2};
  const Bars doubling = level_bars({50, 100, 101, 102.01, 104.0502});
  CHECK(Market(doubling, {}, scaled).reward(3, buy, buy) == Approx(2));
  const Ledger frozen = trade_through(level_bars(std::vector(200, 5.0)), {.spread = 0.01}, {buy}, scaled);
  CHECK(std::isfinite(std::accumulate(frozen.rewards.begin(), frozen.rewards.end(), 0.0)));
}

TEST_CASE("Wrong rules are refused by their key", "[market]") {
  const Bars bars = level_bars({1.1, 1.1});
  CHECK_THROWS_WITH(Market(bars, {.cash = 0}), has("market.cash"));
  CHECK_THROWS_WITH(Market(bars, {.spread = 20}), has("market.spread") && has("points"));
  CHECK_THROWS_WITH(Market(bars, {.commission = {.rate = NAN}}), has("market.commission.rate"));
  CHECK_THROWS_WITH(Market(bars, {.size = {.amount = 40}, .leverage = 30}), has("market.leverage"));
  CHECK_THROWS_WITH(Market(bars, {.stop_out = 0.3}), has("market.leverage"));
  CHECK_THAT(Market(bars, {.stop_loss = Distance{50}}).warnings({0, 2}).at(0).message, has("market.stop_loss"));
  CHECK_THAT(Market(bars, {.swap = {-7, 2}}).warnings({0, 2}).at(0).message, has("market.contract_size"));
  CHECK_THROWS_WITH(Market(bars, {.stop_loss = Distance{-1}}), has("market.stop_loss"));
  CHECK_THROWS_WITH(Market(bars, {}, {.volatility_period = 0}), has("reward.volatility_period"));
  std::vector<double> swings(400, 1);
  std::vector<Action> dips(400, flat);
  for (std::size_t bar = 0; bar < 400; bar += 2) std::tie(swings[bar], dips[bar]) = std::pair(1000, buy);
  CHECK_THROWS_WITH(trade_through(level_bars(swings), {}, dips), has("compounded") && has("market.size"));
  CHECK_THROWS_AS(simulate(Market(bars, {}), {0, 3}, std::vector(3, buy)), InputError);
  CHECK_THROWS_AS(simulate(Market(bars, {}), {0, 2}, std::vector(1, buy)), InputError);
}

TEST_CASE("Money is conserved under random play", "[market]") {
  std::set<ExitReason> exits;
  for (std::uint64_t seed = 1; seed <= 5; ++seed) {
    const Bars bars = sample_bars(1000, seed);
    for (const Market& market : sample_markets(bars)) {
      Account account(market, {0, bars.size()});
      double stepped = 0;
      for (const Action action : sample_actions(bars.size() - 1, seed)) {
        if (!account.done()) stepped += account.step(action).profit;
      }
      stepped += account.finish();

      double booked = 0;
      double before_costs = 0;
      double costs = 0;
      for (const Trade& trade : account.trades()) {
        booked += trade.profit;
        before_costs += direction(trade.side) * trade.units * (trade.exit_bid - trade.entry_bid);
        costs += trade.costs.total();
        exits.insert(trade.exit);
      }
      const Approx change = Approx(account.equity() - market.rules().cash).epsilon(1e-9).margin(1e-6);
      CHECK(stepped == change);
      CHECK(booked == change);
      CHECK(before_costs - costs == change);
    }
  }
  CHECK(exits.size() == 5);
}

TEST_CASE("Without stops a step's reward is the path-free one", "[market]") {
  const Bars bars = sample_bars(1000, 1);
  const Market market = sample_markets(bars).at(1);
  const Ledger ledger = simulate(market, {0, bars.size()}, sample_actions(bars.size(), 2));
  double worst = 0;
  for (std::size_t bar = 0; bar + 1 < bars.size(); ++bar) {
    worst = std::max(worst,
                     std::abs(ledger.rewards[bar] - market.reward(bar, ledger.positions[bar], ledger.decisions[bar])));
  }
  CHECK(worst < 1e-9);
}

TEST_CASE("Rewriting later bars changes no earlier equity or reward", "[market]") {
  const Bars bars = sample_bars(600, 1);
  Bars rewritten = bars;
  for (auto* column : {&rewritten.open, &rewritten.high, &rewritten.low, &rewritten.close, &rewritten.spread}) {
    for (std::size_t bar = 400; bar < bars.size(); ++bar) (*column)[bar] *= 10;
  }
  const std::vector<Market> markets = sample_markets(bars);
  const std::vector<Market> others = sample_markets(rewritten);
  for (std::size_t i = 0; i < markets.size(); ++i) {
    const Ledger first = simulate(markets[i], {350, 600}, sample_actions(250, i));
    const Ledger second = simulate(others[i], {350, 600}, sample_actions(250, i));
    CHECK(std::equal(first.equity.begin(), first.equity.begin() + 50, second.equity.begin()));
    CHECK(std::equal(first.rewards.begin(), first.rewards.begin() + 49, second.rewards.begin()));
  }
}

TEST_CASE("The device market agrees with the host's under random play", "[market][oclgrind]") {
  require_passed(check_device_market(test::device()));
}

TEST_CASE("Agents with their own bars, ranges and rules share the device", "[market]") {
  const Bars first = sample_bars(20000, 2);
  const Bars second = sample_bars(3000, 3);
  const std::vector<Market> long_markets = sample_markets(first);
  const std::vector<Market> short_markets = sample_markets(second);
  std::vector<MarketSlot> agents;
  for (std::size_t i = 0; i < long_markets.size(); ++i) {
    agents.push_back({&short_markets[i], {300 * i, 300 * i + 500}});
    agents.push_back({&long_markets[i], {i, first.size()}});
  }
  require_passed(check_device_market(test::device(), agents, 20000));

  const Market other_costs(first, {.spread = 0.1, .commission = {.rate = 0.001}});
  const std::vector<MarketSlot> sharing{{&long_markets[0], {0, 100}}, {&other_costs, {50, 200}}};
  CHECK(DeviceMarkets(test::device(), sharing).bars().size() == 200);
  const std::vector<MarketSlot> too_short{{&other_costs, {5, 6}}};
  CHECK_THROWS_AS(DeviceMarkets(test::device(), too_short), InputError);
}

}  // namespace
}  // namespace barq::env
