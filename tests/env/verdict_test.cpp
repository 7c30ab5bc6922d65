#include "barq/env/verdict.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "barq/env/synthetic.hpp"
#include "barq/kernels/random.hpp"
#include "judging.hpp"
#include "market/sample_markets.hpp"
#include "support/catch.hpp"

namespace barq::env {
namespace {

constexpr double undefined_figure = -999;

double overfit_of(const std::vector<std::vector<double>>& trials, TrialScore score = TrialScore::mean) {
  std::vector<std::vector<ReturnBlock>> blocks;
  blocks.reserve(trials.size());
  for (const std::vector<double>& returns : trials) blocks.push_back(return_blocks(returns));
  return overfit_probability(blocks, score).value_or(undefined_figure);
}

std::vector<double> normal_returns(std::size_t count, double mean, std::uint64_t seed) {
  kernels::RandomStream random(seed);
  std::vector<double> returns(count);
  for (double& value : returns) value = mean + random.normal();
  return returns;
}

TEST_CASE("Probabilistic and deflated Sharpe ratios match Bailey and Lopez de Prado's examples", "[statistics]") {
  const Moments daily{.count = 1250, .mean = 2.5 / std::sqrt(250), .deviation = 1, .skew = -3, .kurtosis = 10};
  CHECK(expected_best_sharpe(100, 0.5 / 250) == Approx(0.113172).epsilon(0).margin(1e-6));
  CHECK(deflated_sharpe(daily, 100, 0.5 / 250).value_or(0) == Approx(0.900397).epsilon(0).margin(1e-6));
  CHECK(deflated_sharpe(daily, 46, 0.5 / 250).value_or(0) == Approx(0.950502).epsilon(0).margin(1e-6));
  CHECK(deflated_sharpe(daily, 1, 0.5 / 250) == probabilistic_sharpe(daily));
  const Moments monthly{.count = 24, .mean = 1.585 / std::sqrt(12), .deviation = 1, .skew = -2.448, .kurtosis = 10.164};
  CHECK(probabilistic_sharpe(monthly).value_or(0) == Approx(0.913234).epsilon(0).margin(1e-6));

  const Moments lopsided = moments_of(std::vector<double>{0, 0, 0, 4});
  CHECK(lopsided.deviation == Approx(2));
  CHECK(lopsided.skew == Approx(2 / std::sqrt(3)));
  CHECK(lopsided.kurtosis == Approx(7.0 / 3));
  CHECK_FALSE(moments_of(std::vector(1000, 0.1)).sharpe());
  CHECK_FALSE(probabilistic_sharpe(moments_of(std::vector(10, 0.0))));
}

TEST_CASE("The probability of overfitting tells a lucky winner from a real one", "[statistics]") {
  CHECK(overfit_of({{20, 1, 1, 1}, {2, 3, 4, 5}, {0, 0, 0, 0}, {2, 2, 2, 2}}) == 0.5);
  CHECK(overfit_of({{7, -1, -2, -4}, {-7, 1, 2, 4}}) == 1.0);
  CHECK(overfit_of({{1, 2, 3, 4}, {1, 2, 3, 4}, {1, 2, 3, 4}}) == 0.5);
  double of_three = 0;
  for (std::uint64_t seed = 0; seed < 600; seed += 3) {
    of_three +=
        overfit_of({normal_returns(8, 0, seed), normal_returns(8, 0, seed + 1), normal_returns(8, 0, seed + 2)});
  }
  CHECK(of_three / 200 == Approx(0.5).margin(0.06));
  CHECK(overfit_of({{1, 2, 3, 4}}) == undefined_figure);
  CHECK_THROWS_AS(overfit_of({{1, 2, 3, 4}, {1, 2}}), InputError);

  std::vector<std::vector<double>> trials;
  for (std::uint64_t seed = 0; seed < 40; ++seed) trials.push_back(normal_returns(800, 0, seed));
  CHECK(overfit_of(trials) > 0.2);
  trials.push_back(normal_returns(800, 0.5, 99));
  CHECK(overfit_of(trials) == 0);
  CHECK(overfit_of(trials, TrialScore::sharpe) == 0);
}

TEST_CASE("The bootstrap interval has the width that theory gives, and widens for clustered returns", "[statistics]") {
  const std::vector<double> returns = normal_returns(10000, 0.05, 1);
  const Interval interval = sharpe_interval(returns).value_or(Interval{});
  CHECK(interval.high - interval.low == Approx(2 * 1.96 / 100).epsilon(0.15));
  CHECK((interval.high + interval.low) / 2 == Approx(moments_of(returns).sharpe().value_or(0)).margin(0.002));
  CHECK(bootstrap_p_value(returns) < 0.01);
  CHECK(bootstrap_p_value(normal_returns(10000, -0.05, 1)) > 0.99);

  std::vector<double> clustered(returns.size());
  for (std::size_t row = 0; row < returns.size(); ++row) clustered[row] = returns[row / 4];
  const Interval wider = sharpe_interval(clustered).value_or(Interval{});
  CHECK(wider.high - wider.low == Approx(4 * 1.96 / 100).epsilon(0.15));
}

TEST_CASE("Figures are annualised by the data's own bars a year", "[statistics]") {
  Bars bars = make_synthetic({.bars = 6241}).bars;
  for (std::size_t bar = 0; bar < bars.size(); ++bar) bars.time[bar] = static_cast<Time>(bar) * 31557600 / 6240;
  const Market market(bars, {});
  Ledger ledger = simulate(market, {0, bars.size()}, std::vector(bars.size(), Action::flat));
  CHECK(bars_per_year(bars) == Approx(6240));
  CHECK_FALSE(measure(market, ledger).sharpe);
  CHECK_FALSE(measure(market, ledger).win_rate);

  for (std::size_t row = 1; row < bars.size(); ++row) {
    ledger.equity[row] = ledger.equity[row - 1] * (1 + 1e-5 + (row % 2 == 0 ? 1e-3 : -1e-3));
  }
  const Performance figures = measure(market, ledger);
  CHECK(figures.sharpe.value_or(0) == Approx(0.790).margin(5e-4));
  CHECK(figures.sortino.value_or(0) == Approx(std::sqrt(6240) * 1e-5 / (0.99e-3 / std::sqrt(2))));
  CHECK(figures.max_drawdown == Approx(0.99e-3));
  CHECK(figures.tail_loss == Approx(0.99e-3));
  CHECK(figures.calmar.value_or(0) == Approx(figures.total_return / 0.99e-3));
}

TEST_CASE("Trade figures, baselines and the calendar add up", "[verdict]") {
  Bars bars = make_synthetic({.bars = 6}).bars;
  bars.open = bars.high = bars.low = bars.close = {100, 100, 110, 114, 114, 120};
  using enum Action;
  const Assessment result = judge_decisions(bars, {.size = {Sizing::Kind::units, 1}, .commission = {.per_lot = 0.5}},
                                            {buy, sell, flat, flat, flat, flat});
  CHECK(result.figures.net_profit == 4);
  CHECK(result.figures.win_rate == 0.5);
  CHECK(result.figures.profit_factor == 9.0 / 5);
  CHECK(result.figures.exposure == Approx(0.4));
  CHECK(result.figures.costs.total() == 2);
  CHECK(result.stress.break_even_per_trade == 2);
  CHECK(result.stress.break_even_bp == 1e4 * 4 / 210);
  CHECK(result.stress.late_net_profit == 2);
  CHECK(result.calendar.by_hour[2] == 9);
  CHECK(result.calendar.by_weekday[0] == 4);
  REQUIRE(result.baselines.size() == 5);
  CHECK(result.baselines[0].figures.trades == 0);
  CHECK(result.baselines[1].figures.net_profit == 19);
  CHECK(result.baselines[2].figures.net_profit == -21);
  CHECK(result.label == Label::inconclusive);

  const Assessment year = judge_informed({.bars = 6300});
  REQUIRE(year.calendar.by_month.size() == 13);
  CHECK(year.calendar.by_month.back().year == 2021);
  double monthly = 0;
  for (const MonthProfit& month : year.calendar.by_month) monthly += month.profit;
  CHECK(monthly == Approx(year.figures.net_profit));
}

TEST_CASE("Each synthetic market pays its informed trader the stated drift", "[synthetic]") {
  using enum SyntheticKind;
  for (const auto& [kind, drift] : {std::pair{toll, 2.5}, {echo, 3.0}, {recall, 2.0}, {crash, 2.24}}) {
    const SyntheticMarket made = make_synthetic({.kind = kind});
    validate(made.bars);
    const Ledger ledger = simulate(Market(made.bars, {}), {0, made.bars.size()}, made.informed);
    const Moments rewards = moments_of(ledger.rewards);
    INFO(to_string(kind));
    CHECK(rewards.mean == Approx(drift).margin(0.2));
    if (kind != crash) CHECK(rewards.deviation == Approx(6).margin(0.1));
    if (kind == toll) CHECK(ledger.trades.size() == Approx(30000 / 40.0).epsilon(0.15));
    if (kind == crash) CHECK(tail_loss(ledger.rewards, 0.04) == Approx(40).margin(2));
  }
  CHECK(judge_informed({.kind = noise, .bars = 500}).figures.trades == 0);
  CHECK(make_synthetic({.bars = 100}).bars.close == make_synthetic({.bars = 200}).bars.slice({0, 100}).close);
  CHECK(make_synthetic({.bars = 100}, 1).bars.close != make_synthetic({.bars = 100}, 2).bars.close);
  CHECK_THROWS_WITH(make_synthetic({.drift = -500}), test::has("data.synthetic.drift"));
  CHECK_THROWS_WITH(make_synthetic({.lag = 0}), test::has("data.synthetic.lag"));
}

TEST_CASE("The faint market has its Sharpe ratio, fat tails and clusters", "[synthetic]") {
  const SyntheticMarket made = make_synthetic({.kind = SyntheticKind::faint, .bars = 400000, .sharpe = 3});
  const SyntheticMarket plain = make_synthetic({.kind = SyntheticKind::faint, .bars = 400000, .sharpe = 0});
  const auto body = [](const Bars& bars, std::size_t bar) { return 1e4 * (bars.close[bar] / bars.open[bar] - 1); };
  std::array<double, 5> means{};  // the informed gain, the body's size, its square and fourth power, neighbours' sizes
  for (std::size_t bar = 24; bar < made.bars.size(); ++bar) {
    const double size = std::abs(body(plain.bars, bar));
    const std::array<double, 5> own{direction(made.informed[bar - 1]) * body(made.bars, bar), size, size * size,
                                    std::pow(size, 4), size * std::abs(body(plain.bars, bar - 12))};
    for (std::size_t i = 0; i < own.size(); ++i) means.at(i) += own.at(i) / 400000;
  }
  // The trader's band costs it a little, and the standard error is 0.125.
  CHECK(means[0] / std::sqrt(means[2]) * std::sqrt(6261) == Approx(2.85).margin(0.35));
  CHECK(std::sqrt(means[2]) == Approx(6).epsilon(0.05));
  CHECK(means[3] / (means[2] * means[2]) > 6);
  CHECK(means[4] > 0.95 * means[1] * means[1]);  // the day's season alone would give 0.90
  CHECK(std::ranges::count(plain.informed, Action::flat) == 400000);
}

TEST_CASE("No stop or target has an edge in a random walk", "[synthetic]") {
  const Bars bars = make_synthetic({.kind = SyntheticKind::noise, .bars = 50000}).bars;
  for (const double distance : {0.01, 0.05}) {
    for (const MarketRules& rules :
         {MarketRules{.stop_loss = Distance{distance}}, MarketRules{.take_profit = Distance{distance}}}) {
      const Market market(bars, rules);
      const Ledger ledger = simulate(market, {0, bars.size()}, [](std::size_t bar, Action, double) {
        return bar % 2 == 0 ? Action::buy : Action::sell;
      });
      CHECK(std::abs(moments_of(ledger.rewards).sharpe().value_or(1)) * std::sqrt(50000) < 3);
    }
  }
}

TEST_CASE("An informed trader reads only what the bars show", "[synthetic]") {
  const auto side = [](double lean) { return lean >= 0 ? Action::buy : Action::sell; };
  const auto shadow_lean = [](const Bars& bars, std::size_t bar) {
    return 1e4 * (bars.open[bar] + bars.close[bar] - bars.low[bar] - bars.high[bar]) / bars.close[bar];
  };
  const SyntheticMarket toll = make_synthetic({.bars = 2000});
  const SyntheticMarket echo = make_synthetic({.kind = SyntheticKind::echo, .bars = 2000, .lag = 9});
  const SyntheticMarket recall = make_synthetic({.kind = SyntheticKind::recall, .bars = 2000});
  std::size_t wrong = 0;
  std::size_t marker = 0;
  std::size_t furthest = 0;
  for (std::size_t bar = 0; bar < 2000; ++bar) {
    if (std::abs(shadow_lean(recall.bars, bar)) > 10) marker = bar;
    furthest = std::max(furthest, bar + 1 - marker);
    wrong += recall.informed[bar] != side(shadow_lean(recall.bars, marker)) ? 1 : 0;
    wrong += toll.informed[bar] != side(shadow_lean(toll.bars, bar)) ? 1 : 0;
    if (bar >= 8) wrong += echo.informed[bar] != side(echo.bars.close[bar - 8] - echo.bars.open[bar - 8]) ? 1 : 0;
  }
  CHECK(wrong == 0);
  CHECK(furthest == 12);
}

TEST_CASE("Real skill is an edge, even after many trials", "[verdict]") {
  for (std::uint64_t seed = 1; seed <= 10; ++seed) {
    const Assessment result = judge_informed({.bars = 2000, .seed = seed}, {.trials = 1000});
    CHECK(result.label == Label::edge);
    CHECK(result.warnings.empty());
  }
  const SyntheticSettings faint{.bars = 6000, .noise = 40};
  CHECK(judge_informed(faint).label == Label::edge);
  CHECK(judge_informed(faint, {.trials = 1'000'000'000}).label == Label::inconclusive);
}

TEST_CASE("Repeated trials are corrected for as Sidak did, in the timing too", "[verdict]") {
  const PlantedEdge planted{.sharpe = 2};
  const Assessment first = planted.judged();
  REQUIRE(first.label == Label::edge);
  for (const std::size_t trials : {2, 10, 100, 10'000, 100'000'000}) {
    const Assessment later = planted.judged({.trials = trials});
    CHECK(label_after(first, trials) == later.label);
    for (const VerdictTest& test : later.tests) {
      const auto tries = static_cast<double>(trials);
      if (test.name == "sharpe")
        CHECK(test.value == std::pow(first.significance.probabilistic_sharpe.value_or(0), tries));
      if (test.name == "timing")
        CHECK(test.value == std::pow(1 - first.significance.timing_p_value.value_or(1), tries));
    }
  }
  CHECK(label_after(first, 100'000'000) == Label::inconclusive);
}

TEST_CASE("The verdict says what the bars could show, and how many more would settle it", "[verdict]") {
  const Assessment year = PlantedEdge{.days = 366}.judged();
  CHECK(year.significance.detectable_sharpe.value_or(0) == Approx(3.27).margin(0.01));
  CHECK(PlantedEdge{.days = 1462}.judged().significance.detectable_sharpe.value_or(0) == Approx(3.27 / 2).margin(0.01));
  CHECK(PlantedEdge{.days = 366}.judged({.trials = 10}).significance.detectable_sharpe.value_or(0) ==
        Approx(4.03).margin(0.01));

  int unsettled = 0;
  for (std::uint64_t seed = 1; seed <= 20; ++seed) {
    const Assessment result = PlantedEdge{.days = 731, .sharpe = 1, .seed = seed}.judged();
    CHECK((result.label == Label::edge) == failed_tests(result).empty());
    CHECK(result.more_years.has_value() == (result.label == Label::inconclusive));
    const double sharpe = result.significance.sharpe.value_or(0);
    if (!result.more_years || sharpe < 0.7) continue;
    ++unsettled;
    CHECK(2 + *result.more_years == Approx(std::pow(3.27 / sharpe, 2)).epsilon(0.35));
    CHECK_THAT(fmt::to_string(fmt::join(result.reasons, " ")), test::has("more years of history would settle it"));
  }
  CHECK(unsettled >= 5);
}

TEST_CASE("A symbol given twice at half the size gets that symbol's verdict", "[verdict]") {
  for (const double hold : {5.0, 120.0}) {
    const PlantedEdge planted{.hold = hold};
    const Bars bars = planted.bars();
    MarketRules rules = low_costs;
    rules.size = {Sizing::Kind::units, 20};
    rules.stop_loss = Distance{50};
    const Assessment alone = judge_decisions(bars, rules, planted.sides);
    rules.size.amount = 10;
    const Basket twins({Market(bars, rules), Market(bars, rules)}, {"a", "b"}, bars);
    const Assessment both = judge(twins, simulate(twins, {0, bars.size()}, std::vector{planted.sides, planted.sides}));
    CHECK(alone.label == (hold < 100 ? Label::edge : Label::inconclusive));
    CHECK(both.label == alone.label);
    REQUIRE(both.tests.size() == alone.tests.size());
    for (std::size_t index = 0; index < alone.tests.size(); ++index) {
      CHECK(both.tests[index].value.value_or(0) == Approx(alone.tests[index].value.value_or(0)));
    }
  }
}

TEST_CASE("Skill that a delay or a small cost erases is fragile", "[verdict]") {
  const SyntheticMarket echo = make_synthetic({.kind = SyntheticKind::echo, .bars = 4000});
  const Assessment hurried = judge_decisions(echo.bars, low_costs, echo.informed);
  CHECK(hurried.label == Label::fragile);
  CHECK_THAT(hurried.reasons.at(0), test::has("one bar late"));

  // An edge of one bar can be traded where the bar is a day, and not where it is five minutes.
  for (std::uint64_t seed = 1; seed <= 10; ++seed)
    CHECK(PlantedEdge{.hold = 2, .seed = seed}.judged().label == Label::edge);
  CHECK_THAT(failed_tests(PlantedEdge{.variances = {1, 1, 1}, .period = 300, .hold = 2}.judged()), test::has("delay"));

  const SyntheticMarket toll = make_synthetic({});
  const Assessment thin = judge_decisions(toll.bars, {.commission = {.rate = 0.0038}}, toll.informed);
  CHECK(thin.label == Label::fragile);
  CHECK_THAT(thin.reasons.at(0), test::has("extra cost"));
}

TEST_CASE("A near target is no edge until its losses have been seen", "[verdict]") {
  int convincing = 0;
  for (std::uint64_t seed = 1; seed <= 30; ++seed) {
    Bars bars = make_synthetic({.kind = SyntheticKind::noise, .bars = 250, .noise = 150}, seed).bars;
    for (std::size_t bar = 0; bar < bars.size(); ++bar) bars.time[bar] = static_cast<Time>(bar) * seconds_per_day;
    std::vector<Action> decisions(bars.size(), Action::flat);
    for (std::size_t bar = 0; bar < bars.size(); bar += 10) decisions[bar] = bar % 20 == 0 ? Action::buy : Action::sell;
    const Assessment result = judge_decisions(bars, {.take_profit = Distance{bars.open[0] / 1000}}, decisions);
    CHECK(result.label != Label::edge);
    if (result.significance.probabilistic_sharpe < 0.99) continue;
    ++convincing;
    CHECK_THAT(failed_tests(result), test::has("losses_seen"));
  }
  CHECK(convincing > 0);

  const SyntheticMarket toll = make_synthetic({.bars = 2000});
  MarketRules rules = synthetic_costs(SyntheticKind::toll);
  rules.take_profit = Distance{toll.bars.open[0] / 200};
  const Assessment skilled = judge_decisions(toll.bars, rules, toll.informed);
  CHECK(skilled.label == Label::edge);
  CHECK(std::any_of(skilled.tests.begin(), skilled.tests.end(),
                    [](const auto& test) { return test.name == "losses_seen"; }));
}

TEST_CASE("Riding a drift is no edge", "[verdict]") {
  const Assessment holding = judge_informed({.kind = SyntheticKind::crash, .bars = 4000});
  CHECK(holding.significance.deflated_sharpe > 0.99);
  CHECK(holding.label == Label::no_edge);
  CHECK(warns_of(holding, "constant_policy"));

  const Bars rising = make_synthetic({.kind = SyntheticKind::crash, .bars = 4000}).bars;
  const Assessment dithering = judge_decisions(rising, {.long_only = true}, sample_actions(4000, 1));
  CHECK(dithering.significance.deflated_sharpe > 0.99);
  CHECK(dithering.label != Label::edge);
  CHECK_FALSE(warns_of(dithering, "constant_policy"));

  const Assessment carry =
      judge_decisions(PlantedEdge{.sharpe = 0}.bars(), {.size = {Sizing::Kind::units, 1}, .swap = {.long_rate = 1}},
                      std::vector(1826, Action::buy));
  CHECK(carry.label == Label::no_edge);
  CHECK_THAT(carry.reasons.at(0), test::has("from swap"));
}

TEST_CASE("A policy that seldom leaves its side is inconclusive, and not said to ride the drift", "[verdict]") {
  const Bars bars = make_synthetic({.kind = SyntheticKind::noise, .bars = 9246, .drift = 0.1}).bars;
  for (const Action usual : {Action::buy, Action::flat}) {
    std::vector<Action> decisions(bars.size(), usual);
    for (std::size_t bar = 300, shorts = 0; shorts < 13; ++bar) {
      if ((bars.close[bar + 1] < bars.open[bar + 1]) != (shorts % 3 != 2)) continue;
      decisions[bar] = Action::sell;
      ++shorts;
      bar += 600;
    }
    const Assessment result = judge_decisions(bars, low_costs, decisions);
    CHECK(result.label == Label::inconclusive);
    CHECK_THAT(result.reasons.at(0), test::has(usual == Action::flat ? "20 trades" : "confidence"));
  }
}

TEST_CASE("Figures are annualised over the judged bars", "[verdict]") {
  const PlantedEdge planted{.variances = std::vector<double>(24, 1), .days = 100};
  Bars bars = planted.bars();
  for (std::size_t bar = 0; bar < 1200; ++bar)
    bars.time[bar] = bars.time[1200] - static_cast<Time>(1200 - bar) * seconds_per_day;
  const Market market(bars, low_costs);
  const Ledger hourly = simulate(market, {1200, 2400}, std::span(planted.sides).subspan(1200));
  const Assessment result = judge(market, hourly);
  CHECK(result.bars_per_year == Approx(8766));
  CHECK(result.figures.sharpe.value_or(0) ==
        Approx(std::sqrt(8766) * moments_of(bar_returns(hourly)).sharpe().value_or(0)));
  CHECK(result.significance.sharpe.value_or(0) == Approx(result.figures.sharpe.value_or(0)));
}

TEST_CASE("Luck passes the tests no more often than their level", "[verdict][slow]") {
  int edges = 0;
  int confident = 0;
  int well_timed = 0;
  for (std::uint64_t seed = 1; seed <= 400; ++seed) {
    const Bars bars = make_synthetic({.kind = SyntheticKind::noise, .bars = 1500}, seed).bars;
    std::vector<Action> trend(bars.size(), Action::flat);
    for (std::size_t bar = 50; bar < bars.size(); ++bar) {
      trend[bar] = (bars.close[bar] > bars.close[bar - 50]) == (seed % 2 == 0) ? Action::buy : Action::sell;
    }
    const Assessment result = judge_decisions(bars, {.commission = {.rate = 1e-7}}, trend);
    edges += result.label == Label::edge || result.label == Label::fragile ? 1 : 0;
    confident += result.significance.probabilistic_sharpe > 0.9 ? 1 : 0;
    well_timed += result.significance.timing_p_value <= 0.1 ? 1 : 0;
  }
  CHECK(edges <= 6);  // 1.5%, `fragile` included
  CHECK(confident == Approx(40).margin(20));
  CHECK(well_timed == Approx(40).margin(20));
}

TEST_CASE("The same decisions get the same verdict, whatever surrounds them", "[verdict]") {
  const SyntheticMarket toll = make_synthetic({.bars = 5000, .noise = 25});
  const Market market(toll.bars, synthetic_costs(SyntheticKind::toll));
  std::vector<Action> decisions = toll.informed;
  std::fill_n(decisions.begin(), 3000, Action::flat);
  const std::vector<Performance> seeds{{.net_profit = -1}, {.net_profit = 5, .sharpe = 2}, {.net_profit = -3}};
  const Assessment held_out = judge(market, simulate(market, {3000, 5000}, std::span(decisions).subspan(3000)),
                                    {.seeds = seeds, .overfit_probability = 0.7});
  const Assessment replayed = judge(market, simulate(market, {0, 5000}, decisions), {.first_bar = 3000});
  CHECK(held_out.label == replayed.label);
  CHECK(held_out.significance.deflated_sharpe == replayed.significance.deflated_sharpe);
  CHECK(held_out.significance.timing_p_value == replayed.significance.timing_p_value);
  CHECK(held_out.seeds.value_or(SeedSpread{}).net_profit.median == -1);
  CHECK(warns_of(held_out, "seeds_disagree"));
  CHECK(warns_of(held_out, "overfit_search"));

  for (const std::size_t bars : {0, 1, 2}) {
    CHECK(judge(market, simulate(market, {7, 7 + bars}, std::vector(bars, Action::buy))).label != Label::edge);
  }
}

}  // namespace
}  // namespace barq::env
