#include "barq/env/basket.hpp"

#include <array>
#include <cmath>
#include <memory>

#include "barq/env/currency.hpp"
#include "barq/env/device_market.hpp"
#include "barq/env/performance.hpp"
#include "barq/env/verdict.hpp"
#include "market/sample_markets.hpp"
#include "random_bars.hpp"
#include "support/catch.hpp"
#include "support/device.hpp"

namespace barq::env {
namespace {

using enum Action;
using test::has;
using SharedBars = std::shared_ptr<const Bars>;

/// A price for each day from Monday 1 January 2024; a day with 0 has no bar.
SharedBars daily_prices(const std::vector<double>& prices) {
  Bars bars{.point = 0.001};
  for (std::size_t day = 0; day < prices.size(); ++day) {
    if (prices[day] == 0) continue;
    bars.time.push_back(make_time({2024, 1, 1}) + static_cast<Time>(day) * seconds_per_day);
    for (auto* column : {&bars.open, &bars.high, &bars.low, &bars.close}) column->push_back(prices[day]);
  }
  return std::make_shared<const Bars>(bars);
}

MarketRules usd_account(double lots, const std::string& quote, const std::vector<PairHistory>& pairs,
                        const Bars& bars) {
  return {.cash = 100'000,
          .size = {Sizing::Kind::lots, lots},
          .contract_size = 100'000,
          .currency = "USD",
          .quote = quote,
          .rate = std::make_shared<ExchangeRate>(quote, "USD", pairs, bars)};
}

Ledger hold_side(const Bars& bars, const MarketRules& rules, Action side) {
  return simulate(Market(bars, rules), {0, bars.size()}, std::vector(bars.size(), side));
}

/// Symbols under one set of rules, with the calendar that their basket refers to.
struct Symbols {
  Symbols(const std::vector<const Bars*>& histories, const MarketRules& rules) : calendar(make_calendar(histories)) {
    for (const Bars* bars : histories) markets.emplace_back(*bars, rules);
  }
  Basket basket() const { return {markets, std::vector<std::string>(markets.size(), "X"), calendar}; }
  BasketLedger play(const std::vector<std::vector<Action>>& decisions) const {
    return simulate(basket(), {0, calendar.size()}, decisions);
  }

  Bars calendar;
  std::vector<Market> markets;
};

auto to_the_cent(double money) { return Catch::Matchers::WithinAbs(money, 0.005); }

TEST_CASE("A name that starts with two currency codes gives a pair", "[basket]") {
  for (const char* name : {"EURJPY_H4", "eurjpy", "EUR_JPY", "EURJPY.m"}) {
    CHECK(currency_pair(name) == CurrencyPair{"EUR", "JPY"});
  }
  for (const char* name : {"AAPL", "F_ES", "EURO50", "EUREUR", "", "latest", "R GBP "}) CHECK(!currency_pair(name));
}

TEST_CASE("Profits and costs are converted at the rate of their time", "[basket]") {
  const SharedBars usdchf = daily_prices({0.9, 0.9, 0.92});
  const MarketRules swiss = usd_account(1, "CHF", {{{"USD", "CHF"}, usdchf}}, *usdchf);
  CHECK_THAT(hold_side(*usdchf, swiss, buy).net_profit(), to_the_cent(2173.91));

  const SharedBars eurjpy = daily_prices({160, 160, 159, 158});
  const std::vector<PairHistory> yen{{{"USD", "JPY"}, daily_prices({150, 150, 100, 125})}};
  const Ledger cross = hold_side(*eurjpy, usd_account(1, "JPY", yen, *eurjpy), sell);
  CHECK_THAT(cross.equity[2], to_the_cent(101'000));
  CHECK_THAT(cross.net_profit(), to_the_cent(1600));

  const SharedBars usdjpy = daily_prices({150, 150, 150});
  MarketRules rules = usd_account(0.6, "JPY", {{{"USD", "JPY"}, usdjpy}}, *usdjpy);
  rules.swap = {.long_rate = -20, .unit = SwapUnit::points};
  CHECK_THAT(hold_side(*usdjpy, rules, buy).trades.at(0).costs.swap, to_the_cent(8));
  rules.swap.unit = SwapUnit::money;
  CHECK_THAT(hold_side(*usdjpy, rules, buy).net_profit(), to_the_cent(-12));
  rules.swap = {.long_rate = -3.6, .unit = SwapUnit::percent};
  CHECK_THAT(hold_side(*usdjpy, rules, buy).net_profit(), to_the_cent(-6));
  rules.swap = {};
  rules.size.amount = 1;
  rules.commission.per_lot = 3.5;
  CHECK_THAT(hold_side(*usdjpy, rules, buy).net_profit(), to_the_cent(-7));
}

TEST_CASE("A target within a bar is converted at the pair's own price", "[basket]") {
  Bars bars = *daily_prices({0.9, 0.9, 0.9});
  bars.high[2] = 0.95;
  const auto usdchf = std::make_shared<const Bars>(bars);
  MarketRules rules = usd_account(1, "CHF", {{{"USD", "CHF"}, usdchf}}, *usdchf);
  rules.take_profit = Distance{0.02};
  CHECK_THAT(hold_side(*usdchf, rules, buy).net_profit(), to_the_cent(2173.91));
}

TEST_CASE("A rate is what was known at the time, through a third currency if need be", "[basket]") {
  Bars days = *daily_prices({100, 110});
  days.close = days.high = {105, 120};
  const std::vector<PairHistory> pairs{{{"USD", "JPY"}, std::make_shared<const Bars>(days)},
                                       {{"EUR", "USD"}, daily_prices({1.25, 1.25})}};
  const ExchangeRate dollar("USD", "JPY", pairs, days);
  CHECK(dollar.at_close(days.time[0] + 3600) == 100);
  CHECK(dollar.at_close(days.time[1]) == 105);
  CHECK(dollar.at_open(days.time[1]) == 110);
  CHECK(dollar.at_open(days.time[1] + 3 * seconds_per_day) == 120);
  CHECK_THAT(ExchangeRate("JPY", "EUR", pairs, days).at_open(days.time[0]), Catch::Matchers::WithinRel(0.008, 1e-12));

  CHECK_THROWS_WITH(ExchangeRate("CHF", "USD", pairs, days), has("USDCHF"));
  CHECK_THROWS_WITH(ExchangeRate("GBP", "USD", pairs, days), has("GBPUSD"));
  CHECK_THROWS_WITH(ExchangeRate("JPY", "USD", pairs, test::random_bars(10)), has("longer history of USDJPY"));
}

TEST_CASE("The device's rewards follow the rates too", "[basket]") {
  const Bars bars = sample_bars(300, 1);
  const std::vector<PairHistory> pairs{{{"USD", "JPY"}, std::make_shared<const Bars>(sample_bars(300, 2))}};
  MarketRules rules = usd_account(1, "JPY", pairs, bars);
  rules.commission.per_lot = 30;
  rules.swap = {.long_rate = -70, .short_rate = 20};
  const Market market(bars, rules);
  for (const kernels::Check& check :
       check_device_market(test::device(), std::array{MarketSlot{&market, {0, 300}}}, 290)) {
    CHECK(check.error <= check.tolerance);
  }
}

TEST_CASE("A symbol without a bar keeps its position and its price, and takes no order", "[basket]") {
  const SharedBars steady = daily_prices({10, 10, 11, 12, 13, 14});
  const SharedBars holed = daily_prices({0, 20, 20, 0, 25, 0});
  const Symbols symbols({steady.get(), holed.get()}, {.size = {Sizing::Kind::units, 10}});
  const BasketLedger ledger = symbols.play({std::vector(6, buy), {sell, buy, flat}});
  CHECK(ledger.account.equity == std::vector<double>{10000, 10000, 10010, 10020, 9980, 9990});
  CHECK(ledger.symbols[1].positions == std::vector{flat, sell, buy});
  CHECK(ledger.symbols[1].net_profit() == -50);
  CHECK(ledger.short_exposure[3] == 200.0 / 10020);
  const Trade& trade = ledger.account.trades.at(1);
  CHECK((trade.symbol == 1 && trade.entry_bar == 2 && trade.exit_bar == 4));
}

TEST_CASE("Symbols share the margin, and ruin closes them all", "[basket]") {
  const SharedBars falling = daily_prices({100, 100, 90, 90});
  const SharedBars level = daily_prices({100, 100, 100, 100});
  MarketRules rules{.size = {Sizing::Kind::units, 800}, .leverage = 10};
  const BasketLedger ledger =
      Symbols({falling.get(), level.get()}, rules).play({std::vector(4, buy), std::vector(4, buy)});
  REQUIRE(ledger.account.trades.size() == 2);
  for (const Trade& trade : ledger.account.trades) {
    CHECK((trade.units == 500 && trade.capped && trade.exit == ExitReason::ruin));
  }
  CHECK(ledger.account.ruin_bar == 2);
  CHECK(ledger.account.equity.back() == 5000);

  const BasketLedger hedged =
      Symbols({falling.get(), falling.get()}, rules).play({std::vector(4, buy), std::vector(4, sell)});
  CHECK(!hedged.account.ruin_bar);
}

TEST_CASE("Sizes are rounded down to the lot step", "[basket]") {
  const SharedBars bars = daily_prices({1.25, 1.25, 1.25});
  MarketRules rules{.size = {Sizing::Kind::fraction, 0.99}, .contract_size = 100'000, .lot_step = 0.01};
  CHECK(hold_side(*bars, rules, buy).trades.at(0).units == 7000);
  rules.lot_step = 0.1;
  const Ledger too_small = hold_side(*bars, rules, buy);
  CHECK((too_small.trades.empty() && too_small.unfilled_orders == 2 && too_small.positions[1] == flat));
  rules.size = {Sizing::Kind::lots, 0.3};
  CHECK_THAT(hold_side(*bars, rules, buy).trades.at(0).units, to_the_cent(30'000));
  rules.size.amount = 0.05;
  CHECK_THROWS_WITH(validate(rules), has("market.lot_step"));
}

TEST_CASE("A symbol given twice at half the size trades and is judged as it is alone", "[basket]") {
  const Bars bars = sample_bars(600, 3);
  std::vector<Action> informed(bars.size(), flat);
  for (std::size_t bar = 0; bar + 3 < bars.size(); ++bar)
    informed[bar] = bars.close[bar + 3] > bars.open[bar + 1] ? buy : sell;
  std::vector<MarketRules> all{{.size = {Sizing::Kind::volatility, 0.1}}, {.size = {Sizing::Kind::split, 1}}};
  for (const Market& market : sample_markets(bars)) all.push_back(market.rules());

  for (const MarketRules& rules : all) {
    for (const std::vector<Action>& decisions : {sample_actions(bars.size(), 1), informed}) {
      const Market market(bars, rules);
      const Ledger alone = simulate(market, {0, bars.size()}, decisions);
      MarketRules halved = rules;
      if (rules.size.kind != Sizing::Kind::volatility && rules.size.kind != Sizing::Kind::split)
        halved.size.amount /= 2;
      const Symbols twice({&bars, &bars}, halved);
      const BasketLedger ledger = twice.play({decisions, decisions});
      REQUIRE(ledger.account.ruin_bar == alone.ruin_bar);
      REQUIRE(ledger.account.trades.size() == 2 * alone.trades.size());
      for (std::size_t row = 0; row < bars.size(); ++row) {
        REQUIRE(std::abs(ledger.account.equity[row] - alone.equity[row]) < 1e-7 * (1e4 + std::abs(alone.equity[row])));
      }
      const Assessment one = judge(market, alone);
      const Assessment both = judge(twice.basket(), ledger);
      CHECK(both.label == one.label);
      CHECK_THAT(both.significance.timing_p_value.value_or(1),
                 Catch::Matchers::WithinAbs(one.significance.timing_p_value.value_or(1), 1e-3));
      for (std::size_t index = 0; index < one.baselines.size(); ++index) {
        CHECK_THAT(both.baselines[index].figures.net_profit, to_the_cent(one.baselines[index].figures.net_profit));
      }
    }
  }
}

TEST_CASE("An account meets its volatility target, whether its symbols are one, many or alike", "[basket]") {
  constexpr std::size_t count = 3000;
  std::vector<Bars> walks;
  for (std::uint64_t seed = 1; seed <= 9; ++seed) walks.push_back(test::random_bars(count, seed));
  const auto volatility = [&](const std::vector<std::size_t>& chosen) {
    std::vector<const Bars*> histories;
    std::vector<std::vector<Action>> decisions;
    for (const std::size_t index : chosen) {
      histories.push_back(&walks[index]);
      for (Action& action : decisions.emplace_back(sample_actions(count, index)))
        action = action == flat ? buy : action;
    }
    const Symbols symbols(histories, {.size = {Sizing::Kind::volatility, 0.2}});
    return moments_of(bar_returns(symbols.play(decisions).account)).deviation * std::sqrt(bars_per_year(walks[0]));
  };
  for (const auto& chosen :
       std::vector<std::vector<std::size_t>>{{0}, {0, 1, 2, 3, 4, 5, 6, 7, 8}, {0, 0, 0, 0, 1, 1, 1, 2, 3}}) {
    CHECK_THAT(volatility(chosen), Catch::Matchers::WithinRel(0.2, 0.08));
  }
}

TEST_CASE("Symbols that move together are not taken for independent evidence", "[basket]") {
  constexpr std::size_t count = 300;
  std::size_t edges = 0;
  std::size_t edges_if_independent = 0;
  for (std::uint64_t seed = 0; seed < 100; ++seed) {
    const Bars common = test::random_bars(count, seed, seconds_per_day);
    std::vector<Bars> walks(8, common);
    std::vector<const Bars*> histories;
    for (Bars& walk : walks) {
      const Bars own = test::random_bars(count, 1000 + 8 * seed + histories.size(), seconds_per_day);
      for (const auto price : {&Bars::open, &Bars::high, &Bars::low, &Bars::close}) {
        for (std::size_t bar = 0; bar < count; ++bar) (walk.*price)[bar] += (own.*price)[bar] / 2;
      }
      histories.push_back(&walk);
    }
    const Symbols symbols(histories, {.size = {Sizing::Kind::split, 1}, .spread = 1e-5});
    const BasketLedger ledger = symbols.play(std::vector(walks.size(), sample_actions(count, seed)));
    edges += judge(symbols.basket(), ledger).label == Label::edge ? 1 : 0;

    std::vector<double> returns;
    for (const Ledger& own : ledger.symbols) std::ranges::copy(bar_returns(own), std::back_inserter(returns));
    edges_if_independent += probabilistic_sharpe(moments_of(returns)) > 0.99 ? 1 : 0;
  }
  CHECK(edges <= 3);
  CHECK(edges_if_independent > 10);
}

TEST_CASE("The trend baseline holds the side of the move since its lookback", "[basket]") {
  const SharedBars bars = daily_prices({10, 11, 12, 13, 9, 8, 10, 11});
  const Market market(*bars, {.size = {Sizing::Kind::units, 1}});
  const Ledger idle = simulate(market, {0, 8}, std::vector(8, flat));
  const Baseline trend = judge(market, idle, {.trend_lookback = {.seconds = 2 * seconds_per_day}}).baselines.back();
  CHECK(trend.name == "trend");
  // Long from 13 to 8, short from 8 to 11, and long again at 11.
  CHECK(trend.equity == std::vector<double>{10000, 10000, 10000, 10000, 9996, 9995, 9993, 9992});
}

}  // namespace
}  // namespace barq::env
