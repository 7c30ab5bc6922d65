#include <limits>
#include <numeric>
#include <utility>

#include "judging.hpp"
#include "random_bars.hpp"
#include "reader/clean/resample.hpp"
#include "support/catch.hpp"
#include "verdict/leaks.hpp"
#include "verdict/parts.hpp"

// Profits that pass a test of luck, and that no trader could have had.
namespace barq::env {
namespace {

Action side_of(double lean) { return lean > 0 ? Action::buy : Action::sell; }

/// Daily bars whose opens repeat the last close, while the night's jump hides in the bar.
Bars hidden_jumps(std::uint64_t seed) {
  kernels::RandomStream random(seed);
  Bars bars;
  double price = 100;
  for (Time day = 0; day < 2000; ++day) {
    add_bar(bars, day * seconds_per_day, price, price);
    for (int step = 0; step < 20; ++step) {
      price *= 1 + (step == 0 ? 0.007 : 0.0016) * random.normal();
      bars.high.back() = std::max(bars.high.back(), price);
      bars.low.back() = std::min(bars.low.back(), price);
    }
    bars.close.back() = price;
  }
  return bars;
}

template <class Value>
Column column_of(const Bars& bars, const Value& value) {
  Column column{"signal"};
  for (std::size_t bar = 0; bar < bars.size(); ++bar) column.values.push_back(value(bar));
  return column;
}

template <class Value>
bool leaks(const Bars& bars, const Value& value) {
  return find_leak(bars, column_of(bars, value), {0, bars.size()}).has_value();
}

/// The mean close from `back` bars before `bar` to `ahead` bars after it.
double mean_close(const Bars& bars, std::size_t bar, std::size_t back, std::size_t ahead) {
  if (bar < back || bar + ahead >= bars.size()) return std::numeric_limits<double>::quiet_NaN();
  return std::accumulate(&bars.close[bar - back], &bars.close[bar + ahead] + 1, 0.0) /
         static_cast<double>(back + ahead + 1);
}

TEST_CASE("Stops that fill at a level which the price jumped are no edge", "[verdict]") {
  for (std::uint64_t seed = 1; seed <= 12; ++seed) {
    const Bars bars = hidden_jumps(seed);
    const MarketRules rules{.commission = {.rate = 5e-5},
                            .stop_loss = Distance{std::array{0.1, 0.25, 0.5}.at(seed % 3), true}};
    const Assessment result = judge_decisions(bars, rules, random_sides(bars.size(), 2, seed));
    CHECK(result.significance.probabilistic_sharpe > 0.99);
    CHECK((result.label == Label::inconclusive || result.label == Label::no_edge));
    CHECK_THAT(result.reasons.at(0), test::has("stops or targets that fill at their level"));
  }

  const SyntheticMarket toll = make_synthetic({.bars = 3000});
  MarketRules rules = synthetic_costs(SyntheticKind::toll);
  rules.stop_loss = Distance{2, true};
  CHECK(judge_decisions(toll.bars, rules, toll.informed).label == Label::edge);
}

TEST_CASE("Targets that fill on bad prints are no edge", "[verdict]") {
  Bars bars = hidden_jumps(1);
  for (std::size_t bar = 0; bar < bars.size(); bar += 10) {
    bars.high[bar] *= 1.05;
    bars.low[bar] *= 0.95;
  }
  MarketRules rules = low_costs;
  rules.take_profit = Distance{1.5, true};
  const Assessment result = judge_decisions(bars, rules, random_sides(bars.size(), 2, 1));
  CHECK(result.significance.probabilistic_sharpe > 0.99);
  CHECK_THAT(failed_tests(result), test::has("exits"));
}

TEST_CASE("A column with a longer bar's figure leaks until that bar has closed", "[verdict]") {
  const Bars bars = test::random_bars(3600);
  for (const std::size_t block : {4, 24, 36, 120}) {
    INFO(block << " bars");
    const auto close = [&](std::size_t bar) { return bars.close[bar / block * block + block - 1]; };
    const auto move = [&](std::size_t bar) { return close(bar) / bars.open[bar / block * block] - 1; };
    CHECK(leaks(bars, close));
    CHECK(leaks(bars, move));
    CHECK_FALSE(leaks(bars, [&](std::size_t bar) { return bar + 1 < block ? 0 : move(bar + 1 - block); }));
    CHECK_FALSE(leaks(bars, [&](std::size_t bar) { return bar < block ? bars.open[0] : close(bar - block); }));
  }
}

TEST_CASE("Centred averages and labels leak, and trailing signals and honest forecasts do not", "[verdict]") {
  for (const Time period : {Time{3600}, seconds_per_day}) {
    const Bars bars = test::random_bars(3000, 2, period);
    for (const std::size_t half : {2, 10, 50}) {
      INFO(period << " seconds, " << half << " bars each way");
      const auto centred = [&](std::size_t bar) { return mean_close(bars, bar, half, half); };
      const auto trailing = [&](std::size_t bar) { return mean_close(bars, bar, 2 * half, 0); };
      CHECK(leaks(bars, centred));
      CHECK(leaks(bars, [&](std::size_t bar) { return centred(bar + 1) - centred(bar); }));
      CHECK(leaks(bars, [&](std::size_t bar) { return mean_close(bars, bar, 0, half) / bars.close[bar]; }));
      CHECK_FALSE(leaks(bars, trailing));
      CHECK_FALSE(leaks(bars, [&](std::size_t bar) { return bars.close[bar] - trailing(bar); }));
      CHECK_FALSE(leaks(bars, [&](std::size_t bar) { return bars.close[bar] > trailing(bar) ? 1 : -1; }));
    }
    CHECK(leaks(bars, [&](std::size_t bar) {
      return bars.close[std::min(bar + 20, bars.size() - 1)] > bars.close[bar] ? 1 : 0;
    }));
  }
  for (const double hold : {2.0, 5.0, 60.0}) {
    const PlantedEdge planted{.hold = hold};
    CHECK_FALSE(leaks(planted.bars(), [&](std::size_t bar) { return direction(planted.sides[bar]); }));
  }
}

TEST_CASE("No profit is an edge beside a column that leaks, even in the judged bars alone", "[verdict]") {
  const PlantedEdge planted{.days = 6000, .sharpe = 4};
  Bars bars = planted.bars();
  const auto judged = [&] {
    const Market market(bars, low_costs);
    return judge(market, simulate(market, {5400, 6000}, std::span(planted.sides).subspan(5400)));
  };
  bars.extra = {column_of(bars, [&](std::size_t bar) { return bars.close[bar] / bars.open[bar]; })};
  CHECK(judged().label == Label::edge);
  std::copy(bars.extra[0].values.begin() + 5401, bars.extra[0].values.end(), bars.extra[0].values.begin() + 5400);
  CHECK(judged().label == Label::inconclusive);
  CHECK(failed_tests(judged()) == "leaks ");
  CHECK_FALSE(judged().more_years);
}

TEST_CASE("Decisions that are stamped too early are no edge", "[verdict]") {
  for (const Time period : {Time{3600}, seconds_per_day}) {
    const Bars bars = test::random_bars(3000, 3, period);
    for (const std::size_t early : {1, 2, 7}) {
      std::vector<Action> decisions(bars.size(), Action::flat);
      for (std::size_t bar = 20; bar + early < bars.size(); ++bar) {
        decisions[bar] = side_of(bars.close[bar + early] - mean_close(bars, bar + early, 20, 0));
      }
      const Assessment result = judge_decisions(bars, low_costs, decisions);
      CHECK(result.significance.probabilistic_sharpe > 0.99);
      CHECK(result.label == Label::inconclusive);
      CHECK_THAT(result.reasons.at(0), test::has(early == 1 ? "the next bar" : std::to_string(early) + " later"));
    }
  }
  const Bars daily = test::random_bars(3000, 3, seconds_per_day);
  std::vector<Action> peeking(daily.size(), Action::flat);
  for (std::size_t bar = 0; bar + 20 < daily.size(); bar += 20) {
    std::fill_n(&peeking[bar], 3, side_of(daily.close[bar + 1] - daily.close[bar]));
  }
  CHECK(failed_tests(judge_decisions(daily, low_costs, peeking)) == "look_ahead ");

  const SyntheticMarket clear = make_synthetic({.bars = 3000, .noise = 1});
  CHECK(judge_decisions(clear.bars, synthetic_costs(SyntheticKind::toll), clear.informed).label == Label::edge);
}

TEST_CASE("Decisions from a longer bar that has not closed are no edge", "[verdict]") {
  for (const auto& [period, longer] :
       {std::pair<Time, std::string>{3600, "1d"}, {seconds_per_day, "1w"}, {seconds_per_day, "1mo"}}) {
    const Bars bars = test::random_bars(3000, 3, period);
    const reader::Periods periods(parse_duration(longer).value_or(Duration{}), std::nullopt);
    for (const std::size_t early : {0, 1}) {
      std::vector<Action> decisions(bars.size(), Action::flat);
      for (std::size_t bar = 0; bar + early < bars.size(); ++bar) {
        const Time at = bars.time[bar + early];
        const double close = bars.close[bars.index_at(periods.end(at)) - 1];
        decisions[bar] = side_of(close - bars.open[bars.index_at(periods.start(at))]);
      }
      const Assessment result = judge_decisions(bars, low_costs, decisions);
      CHECK(failed_tests(result) == "look_ahead ");
      CHECK_THAT(result.reasons.at(0), test::has("unfinished bar of " + longer));
    }
  }

  PlantedEdge weekly{.days = 3650, .sharpe = 4};
  weekly.sides = random_sides(weekly.days, 2, 1);
  for (std::size_t day = 4; day < weekly.days; ++day) {
    if (weekday(static_cast<Time>(day) * seconds_per_day) != 6) weekly.sides[day] = weekly.sides[day - 1];
  }
  CHECK(weekly.judged().label == Label::edge);
}

TEST_CASE("A cross of averages that is stamped a bar early is no edge", "[verdict]") {
  for (const Time period : {Time{3600}, seconds_per_day}) {
    const Bars bars = test::random_bars(6000, 3, period);
    std::vector<Action> decisions(bars.size(), Action::flat);
    for (std::size_t bar = 20; bar + 1 < bars.size(); ++bar)
      decisions[bar] = side_of(mean_close(bars, bar + 1, 4, 0) - mean_close(bars, bar + 1, 19, 0));
    const Assessment result = judge_decisions(bars, low_costs, decisions);
    CHECK(result.significance.probabilistic_sharpe > 0.99);
    CHECK(result.label == Label::inconclusive);
    CHECK_THAT(result.reasons.at(0), test::has("the next bar"));
  }
}

TEST_CASE("Heading for the close or the middle of an unfinished period is no edge", "[verdict]") {
  for (const auto& [period, longer] : {std::pair<Time, std::string>{3600, "1d"}, {seconds_per_day, "1mo"}}) {
    const Bars bars = test::random_bars(3000, 3, period);
    const reader::Periods periods(parse_duration(longer).value_or(Duration{}), std::nullopt);
    for (const bool middle : {false, true}) {
      std::vector<Action> decisions(bars.size());
      for (std::size_t bar = 0; bar < bars.size(); ++bar) {
        const Bars own =
            bars.slice({bars.index_at(periods.start(bars.time[bar])), bars.index_at(periods.end(bars.time[bar]))});
        const double level = middle ? (std::ranges::max(own.high) + std::ranges::min(own.low)) / 2 : own.close.back();
        decisions[bar] = level == bars.close[bar] ? Action::flat : side_of(level - bars.close[bar]);
      }
      const Assessment result = judge_decisions(bars, low_costs, decisions);
      CHECK(result.label == Label::inconclusive);
      CHECK_THAT(result.reasons.at(0), test::has("unfinished bar of " + longer));
    }
  }
}

TEST_CASE("Fading a centred average is no edge, but fading a market that does turn back is", "[verdict]") {
  const Bars walk = test::random_bars(8000, 3, seconds_per_day);
  std::vector<Action> fading(walk.size(), Action::flat);
  for (std::size_t bar = 10; bar + 10 < walk.size(); ++bar)
    fading[bar] = side_of(mean_close(walk, bar, 10, 10) - walk.close[bar]);
  const Assessment result = judge_decisions(walk, low_costs, fading);
  CHECK(failed_tests(result) == "look_ahead ");
  CHECK_THAT(result.reasons.at(0), test::has("hindsight"));

  for (const double kept : {0.5, 0.8, 0.95}) {
    kernels::RandomStream random(1);
    Bars spread;
    double distance = 0;
    for (std::size_t bar = 0; bar < fading.size(); ++bar) {
      const double last = std::exchange(distance, kept * distance + random.normal());
      add_bar(spread, walk.time[bar], 100 + last, 100 + distance);
      fading[bar] = std::abs(distance) > 1 ? side_of(-distance) : Action::flat;
    }
    CHECK_THAT(failed_tests(judge_decisions(spread, low_costs, fading)), !test::has("look_ahead"));
  }
}

TEST_CASE("A short that is paid only by raw prices' fall at dividends is no edge", "[verdict]") {
  PlantedEdge planted{.days = 3650, .sharpe = 0};
  const auto with_dividends = [&] {
    Bars bars = planted.bars();
    double kept = 1;
    for (std::size_t bar = 0; bar < bars.size(); ++bar) {
      if (bar % 90 == 45) kept *= 0.988;
      for (auto* prices : {&bars.open, &bars.high, &bars.low, &bars.close}) (*prices)[bar] *= kept;
      bars.adjustment.push_back(1 / kept);
    }
    return bars;
  };
  std::vector<Action> decisions(planted.days, Action::flat);
  for (std::size_t bar = 43; bar < decisions.size(); bar += 90) decisions[bar] = Action::sell;
  const Assessment result = judge_decisions(with_dividends(), low_costs, decisions);
  CHECK(result.label == Label::inconclusive);
  CHECK(failed_tests(result) == "adjusted_prices ");

  planted.sharpe = 3;
  CHECK(judge_decisions(with_dividends(), low_costs, planted.sides).label == Label::edge);
}

TEST_CASE("A position that was held across a dropped price blocks an edge", "[verdict]") {
  PlantedEdge planted;
  Bars bars = planted.bars();
  const auto failed_with = [&](Time dropped) {
    bars.dropped = {dropped};
    return failed_tests(judge_decisions(bars, low_costs, planted.sides));
  };
  std::fill_n(planted.sides.begin() + 100, 10, Action::flat);
  CHECK(failed_with(bars.time[100] + 1) == "dropped_prices ");
  CHECK(failed_with(bars.time[101] + 1).empty());
  CHECK(failed_with(bars.time[109] + 1).empty());
  CHECK(failed_with(bars.time[110] + 1) == "dropped_prices ");
  CHECK(failed_with(bars.time.back() + seconds_per_day) == "dropped_prices ");
}

TEST_CASE("Buying a bid that sinks at the week's open is no edge on daily bars either", "[verdict]") {
  PlantedEdge planted{.sharpe = 0};
  const auto with_low_opens = [&] {
    Bars bars = planted.bars();
    for (std::size_t bar = 7; bar < bars.size(); bar += 7) {
      bars.open[bar] *= 0.996;
      bars.low[bar] = std::min(bars.low[bar], bars.open[bar]);
    }
    return bars;
  };
  std::vector<Action> decisions(planted.days, Action::flat);
  for (std::size_t bar = 6; bar < decisions.size(); bar += 7) decisions[bar] = Action::buy;
  const Assessment result = judge_decisions(with_low_opens(), low_costs, decisions);
  CHECK(result.label == Label::fragile);
  CHECK(failed_tests(result) == "opens ");

  planted.sharpe = 3;
  CHECK(judge_decisions(with_low_opens(), low_costs, planted.sides).label == Label::edge);
}

TEST_CASE("Buying on Sundays is no edge where the market rests on Saturdays", "[verdict]") {
  for (const bool rests : {false, true}) {
    kernels::RandomStream random(1);
    Bars bars;
    std::vector<Action> decisions;
    double price = 100;
    for (Time time = 0; time < 2000 * seconds_per_day; time += seconds_per_day) {
      if (rests && weekday(time) == 5) continue;
      const double open = price;
      price *= 1 + 0.002 * random.normal() + (weekday(time) == 6 ? 0.0008 : 0);
      add_bar(bars, time, open, price);
      decisions.push_back(weekday(time) == (rests ? 4 : 5) ? Action::buy : Action::flat);
    }
    CHECK(failed_tests(judge_decisions(bars, low_costs, decisions)) == (rests ? "sundays " : ""));
  }
}

TEST_CASE("A gap that lasts can be an edge", "[verdict]") {
  const PlantedEdge planted{.sharpe = 0, .hold = 2};
  Bars bars = planted.bars();
  double level = 1;
  for (std::size_t bar = 2; bar < bars.size(); ++bar) {
    level *= 1 + 0.002 * direction(planted.sides[bar - 2]);
    for (auto* prices : {&bars.open, &bars.high, &bars.low, &bars.close}) (*prices)[bar] *= level;
  }
  CHECK(judge_decisions(bars, low_costs, planted.sides).label == Label::edge);
}

TEST_CASE("Buying a bar that is locked at its limit is no edge", "[verdict]") {
  kernels::RandomStream random(1);
  Bars bars;
  std::vector<Action> following;
  double value = 100;
  double close = 100;
  for (Time day = 0; day < 4000; ++day) {
    const double open = std::clamp(value, 0.98 * close, 1.02 * close);
    value *= 1 + (day % 50 == 0 ? 0.08 : 0.005) * random.normal();
    const double last = std::exchange(close, std::clamp(value, 0.98 * close, 1.02 * close));
    add_bar(bars, day * seconds_per_day, open, close);
    following.push_back(std::abs(close / last - 1) > 0.0199 ? side_of(close - last) : Action::flat);
  }
  const Assessment result = judge_decisions(bars, low_costs, following);
  CHECK(least_confidence(result.significance) > 0.99);
  CHECK(result.label == Label::inconclusive);
  CHECK_THAT(result.reasons.at(0), test::has("locked at its limit"));
}

TEST_CASE("Following Heikin-Ashi bars at their own prices is no edge", "[verdict]") {
  const Bars real = hidden_jumps(1);
  Bars bars;
  std::vector<Action> following;
  for (std::size_t bar = 0; bar < real.size(); ++bar) {
    add_bar(bars, real.time[bar], bar == 0 ? real.open[0] : (bars.open.back() + bars.close.back()) / 2,
            (real.open[bar] + real.high[bar] + real.low[bar] + real.close[bar]) / 4);
    following.push_back(side_of(bars.close[bar] - bars.open[bar]));
  }
  const Assessment result = judge_decisions(bars, low_costs, following);
  CHECK(least_confidence(result.significance) > 0.99);
  CHECK(result.label == Label::inconclusive);
  CHECK_THAT(result.reasons.at(0), test::has("Heikin-Ashi"));
}

TEST_CASE("There is no edge without costs, or within one step of the price", "[verdict]") {
  const PlantedEdge planted;
  const Assessment free = judge_decisions(planted.bars(), {}, planted.sides);
  CHECK(free.label == Label::fragile);
  CHECK(failed_tests(free) == "costs ");
  CHECK(failed_tests(judge_decisions(planted.bars(), {.commission = {.rate = 1e-9}}, planted.sides)) == "costs ");

  // Rounding to a step that the decimals do not show makes each bar seem to turn back.
  const Bars fine = PlantedEdge{.sharpe = 0}.bars();
  Bars coarse{.point = 0.01};
  std::vector<Action> fading;
  for (std::size_t bar = 0; bar < fine.size(); ++bar) {
    add_bar(coarse, fine.time[bar], 2.5 * std::round(fine.open[bar] / 2.5), 2.5 * std::round(fine.close[bar] / 2.5));
    const double body = coarse.close[bar] - coarse.open[bar];
    fading.push_back(body == 0 ? Action::flat : side_of(-body));
  }
  const Assessment rounded = judge_decisions(coarse, low_costs, fading);
  CHECK(rounded.label == Label::fragile);
  CHECK_THAT(failed_tests(rounded), test::has("price_step"));
}

}  // namespace
}  // namespace barq::env
