#include "barq/env/verdict.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "barq/env/reader.hpp"
#include "barq/env/synthetic.hpp"
#include "barq/kernels/random.hpp"
#include "market/sample_markets.hpp"
#include "support/catch.hpp"
#include "support/files.hpp"

namespace barq::env {
namespace {

constexpr double undefined_figure = -999;

Assessment judge_decisions(const Bars& bars, const MarketRules& rules, const std::vector<Action>& decisions,
                           const Evidence& evidence = {}) {
  const Market market(bars, rules);
  return judge(market, simulate(market, {0, bars.size()}, decisions), evidence);
}

MarketRules synthetic_costs(SyntheticKind kind) { return {.commission = {.rate = synthetic_commission(kind)}}; }

Assessment judge_informed(const SyntheticSettings& settings, const Evidence& evidence = {}) {
  const SyntheticMarket market = make_synthetic(settings);
  return judge_decisions(market.bars, synthetic_costs(settings.kind), market.informed, evidence);
}

bool warns_of(const Assessment& assessment, std::string_view code) {
  return std::any_of(assessment.warnings.begin(), assessment.warnings.end(),
                     [&](const Warning& warning) { return warning.code == code; });
}

/// Long in the two hours from `hour`, and `otherwise` in the rest.
std::vector<Action> long_in_hours(const Bars& bars, int hour, Action otherwise = Action::flat) {
  std::vector<Action> decisions(bars.size(), otherwise);
  for (std::size_t bar = 1; bar < bars.size(); ++bar) {
    if ((second_of_day(bars.time[bar]) / 3600 - hour + 24) % 24 < 2) decisions[bar - 1] = Action::buy;
  }
  return decisions;
}

/// A random walk whose bid sinks 6 basis points in the hour before `hour`, and recovers in the next two.
Bars sinking_bid(int hour, double drift = 0) {
  Bars bars = make_synthetic({.kind = SyntheticKind::noise, .bars = 8000, .drift = drift}, hour).bars;
  const auto level = [&](int at) {
    const int since = (at - hour + 48) % 24;
    return since == 0 ? 1 - 6e-4 : (since == 1 ? 1 - 3e-4 : 1);
  };
  for (std::size_t bar = 0; bar < bars.size(); ++bar) {
    const int at = second_of_day(bars.time[bar]) / 3600;
    bars.open[bar] *= level(at);
    bars.close[bar] *= level(at + 1);
    bars.high[bar] = std::max(bars.open[bar], bars.close[bar]);
    bars.low[bar] = std::min(bars.open[bar], bars.close[bar]);
  }
  return bars;
}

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
  REQUIRE(result.baselines.size() == 4);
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

TEST_CASE("Skill that a delay or a small cost erases is fragile", "[verdict]") {
  const SyntheticMarket echo = make_synthetic({.kind = SyntheticKind::echo, .bars = 4000});
  const Assessment hurried = judge_decisions(echo.bars, {}, echo.informed);
  CHECK(hurried.label == Label::fragile);
  CHECK_THAT(hurried.reasons.at(0), test::has("one bar late"));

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
    if (result.significance.deflated_sharpe < 0.99 || result.significance.timing_p_value.value_or(1) > 0.01) continue;
    ++convincing;
    CHECK(result.label == Label::inconclusive);
    CHECK_THAT(result.reasons.at(0), test::has("10 losing bars"));
  }
  CHECK(convincing > 0);

  const SyntheticMarket toll = make_synthetic({.bars = 2000});
  MarketRules rules = synthetic_costs(SyntheticKind::toll);
  rules.take_profit = Distance{toll.bars.open[0] / 200};
  const Assessment skilled = judge_decisions(toll.bars, rules, toll.informed);
  CHECK(skilled.label == Label::edge);
  CHECK_THAT(fmt::to_string(fmt::join(skilled.reasons, " ")), test::has("losing bars"));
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
    const Assessment result = judge_decisions(bars, {}, trend);
    edges += result.label == Label::edge ? 1 : 0;
    confident += result.significance.probabilistic_sharpe > 0.9 ? 1 : 0;
    well_timed += result.significance.timing_p_value <= 0.1 ? 1 : 0;
  }
  CHECK(edges <= 4);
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

TEST_CASE("A sinking bid is rollover profit in whichever hour", "[verdict]") {
  for (int hour = 0; hour < 24; ++hour) {
    const Bars bars = sinking_bid(hour);
    const Assessment result = judge_decisions(bars, {.spread = 0.005}, long_in_hours(bars, hour));
    INFO("hour " << hour);
    CHECK(result.significance.deflated_sharpe > 0.99);
    CHECK(result.label == Label::fragile);
    CHECK(warns_of(result, "rollover_profit"));
  }

  // Here the drift earns most of the profit, and the sinking bid only passes the timing test.
  const Bars rising = sinking_bid(5, 1);
  std::vector<Action> decisions(rising.size(), Action::buy);
  for (std::size_t bar = 3; bar < rising.size(); bar += 24) decisions[bar] = Action::sell;
  CHECK(warns_of(judge_decisions(rising, {}, decisions), "rollover_profit"));
}

TEST_CASE("The rollover mirage in real EURUSD bars is fragile", "[verdict][slow]") {
  const auto folder = test::real_data_dir();
  if (!folder) return;
  struct Mirage {
    const char* file;
    int hour;
    double sharpe;
    double sharpe_at_30_points;
  };
  for (const Mirage& mirage :
       {Mirage{"eurusd-h1-mt5-python.csv", 0, 4.1, -0.5}, Mirage{"eurusd-h1-mt5-export.csv", 21, 2.6, -1.2}}) {
    INFO(mirage.file);
    Bars bars = read_bars(*folder / "history" / mirage.file).bars;
    const std::vector<Action> decisions = long_in_hours(bars, mirage.hour);
    CHECK(judge_decisions(bars, {}, decisions).figures.sharpe.value_or(0) == Approx(mirage.sharpe).margin(0.1));
    const Assessment honest = judge_decisions(bars, {.min_spread = 30e-5}, decisions);
    CHECK(honest.figures.sharpe.value_or(0) == Approx(mirage.sharpe_at_30_points).margin(0.1));
    CHECK(honest.label == Label::no_edge);

    for (int shift = 0; shift < 4; ++shift) {
      const Assessment result = judge_decisions(bars, {}, decisions);
      CHECK(result.label == Label::fragile);
      CHECK(warns_of(result, "rollover_profit"));
      for (Time& time : bars.time) time += 7 * 3600;
    }
  }
}

}  // namespace
}  // namespace barq::env
