#include "barq/env/reader.hpp"
#include "judging.hpp"
#include "support/catch.hpp"
#include "support/files.hpp"

namespace barq::env {
namespace {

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

TEST_CASE("A sinking bid is rollover profit in whichever hour", "[verdict]") {
  for (int hour = 0; hour < 24; ++hour) {
    const Bars bars = sinking_bid(hour);
    const Assessment result = judge_decisions(bars, {.spread = 0.005}, long_in_hours(bars, hour));
    INFO("hour " << hour);
    CHECK(result.significance.deflated_sharpe > 0.99);
    CHECK(result.label == Label::fragile);
    CHECK_THAT(failed_tests(result), test::has("rollover"));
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

    CHECK(judge_decisions(bars, low_costs, decisions).label == Label::fragile);

    for (int shift = 0; shift < 4; ++shift) {
      const Assessment result = judge_decisions(bars, {}, decisions);
      CHECK(result.label == Label::fragile);
      CHECK(warns_of(result, "rollover_profit"));
      for (Time& time : bars.time) time += 7 * 3600;
    }
  }
}

TEST_CASE("Coin flips in the other hours do not hide a sinking bid", "[verdict]") {
  const Bars bars = sinking_bid(9);
  const std::vector<Action> mirage = long_in_hours(bars, 9);
  int demoted = 0;
  for (std::uint64_t seed = 1; seed <= 10; ++seed) {
    std::vector<Action> decisions = random_sides(bars.size(), 12, seed);
    for (std::size_t bar = 0; bar < bars.size(); ++bar) {
      if (mirage[bar] == Action::buy) decisions[bar] = Action::buy;
    }
    const Assessment result = judge_decisions(bars, low_costs, decisions);
    CHECK(result.label != Label::edge);
    demoted += warns_of(result, "rollover_profit") ? 1 : 0;
  }
  CHECK(demoted >= 5);
}

TEST_CASE("An all-day edge is an edge, although its profit follows the hours' variance", "[verdict]") {
  std::vector<double> round_the_clock(24, 0.3);
  std::fill_n(round_the_clock.begin() + 12, 4, 6);
  for (const std::vector<double>& variances : {std::vector<double>{12, 2, 1, 0.7, 0.8, 1, 2}, round_the_clock}) {
    for (std::uint64_t seed = 1; seed <= 5; ++seed) {
      CHECK(failed_tests(
                PlantedEdge{.variances = variances, .days = 1000, .sharpe = 4, .hold = 20, .seed = seed}.judged())
                .empty());
    }
  }
}

TEST_CASE("An edge of one session is blamed on a rollover only where there may be one", "[verdict]") {
  const auto in_first_hours = [](std::size_t hours_a_day, double their_variance) {
    PlantedEdge planted{.variances = std::vector<double>(hours_a_day, 1), .days = 1000, .sharpe = 9};
    planted.variances[0] = planted.variances[1] = their_variance;
    for (std::size_t bar = 0; bar < planted.sides.size(); ++bar) {
      if ((bar + 1) % hours_a_day > 1) planted.sides[bar] = Action::flat;
    }
    return failed_tests(planted.judged());
  };
  CHECK(in_first_hours(7, 1).empty());
  CHECK(in_first_hours(24, 6).empty());
  CHECK(in_first_hours(24, 1) == "rollover ");
}

}  // namespace
}  // namespace barq::env
