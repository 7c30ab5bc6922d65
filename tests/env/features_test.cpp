#include "barq/env/features.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "barq/env/indicators.hpp"
#include "barq/env/split.hpp"
#include "barq/kernels/error.hpp"
#include "env/random_bars.hpp"
#include "features/series.hpp"
#include "support/catch.hpp"

using namespace barq;
using namespace barq::env;
using test::has;

namespace {

bool same_values(std::span<const float> a, std::span<const float> b) {
  return std::equal(a.begin(), a.end(), b.begin(), b.end());
}

void multiply_prices(Bars& bars, std::size_t from, double factor) {
  for (auto* prices : {&bars.open, &bars.high, &bars.low, &bars.close}) {
    for (std::size_t bar = from; bar < bars.size(); ++bar) (*prices)[bar] *= factor;
  }
}

/// Each group alone, so that no longer warm-up hides a short one that is stated wrongly, and then all together.
std::vector<FeatureSettings> every_feature_choice() {
  std::vector<FeatureSettings> choices;
  for (const std::string& group : feature_groups()) choices.push_back({.window = 3, .set = {group}});
  choices.push_back({.window = 3, .set = {"candle"}, .volatility_scaled = {"candle"}});
  choices.push_back({.window = 8, .set = feature_groups(), .volatility_scaled = {"atr", "macd"}});
  for (const std::size_t horizon : {2, 16, 256}) choices.push_back({.window = 2, .set = {"clock"}, .horizon = horizon});
  return choices;
}

}  // namespace

TEST_CASE("a trailing mean spans a power of two, or is refused", "[features]") {
  const std::vector<double> values{1, 2, 4, 8, 16};
  CHECK(series::trailing_mean(values, 4).back() == 7.5);
  CHECK_THROWS_WITH(series::trailing_mean(values, 3), has("power of two"));
}

TEST_CASE("features of a worked bar", "[features]") {
  const Time tuesday = make_time({2024, 3, 5}, 6);
  const Bars bars{.time = {tuesday - 3600, tuesday},
                  .open = {99, 99.5},
                  .high = {99, 102},
                  .low = {99, 98.5},
                  .close = {99, 100},
                  .volume = {10, 30}};
  const FeatureSettings settings;
  const double week = 2 * std::numbers::pi * 30 / 168;
  const std::map<std::string, double> expected{{"body", 50},
                                               {"gap", 50},
                                               {"upper_shadow", 200},
                                               {"lower_shadow", 100},
                                               {"range", 350},
                                               {"volume", std::log(2.5)},
                                               {"day_sin", 1},
                                               {"day_cos", 0},
                                               {"week_sin", std::sin(week)},
                                               {"week_cos", std::cos(week)}};
  const Features features = compute_features(bars, settings);
  const auto names = describe_features(settings);
  REQUIRE(features.count == expected.size());
  for (std::size_t at = 0; at < features.count; ++at)
    CHECK(features.row(1)[at] == Approx(expected.at(names[at].name)).margin(1e-6));
  CHECK(bars_needed(settings) == 47);
  CHECK(describe_features({.set = feature_groups()}).size() == 15);
  CHECK(average_true_range(bars)[1] == Approx(3.5 / (1 + 13.0 / 14)));
}

TEST_CASE("no feature depends on the future, or on bars before its warm-up", "[features][property]") {
  const Bars bars = test::random_bars(9000);
  kernels::RandomStream random(7);
  for (const FeatureSettings& settings : every_feature_choice()) {
    CAPTURE(settings.set);
    const Features all = compute_features(bars, settings);
    const std::size_t needed = bars_needed(settings);
    const auto window = static_cast<std::size_t>(settings.window);
    std::vector<std::size_t> decisions{needed - 1, 4095, 4096, 4097, 8192, bars.size() - 1};
    for (int more = 0; more < 20; ++more) decisions.push_back(400 + random.below(8000));
    for (const std::size_t bar : decisions) {
      const Features live = compute_features(bars.slice({bar + 1 - needed, bar + 1}), settings);
      CHECK(same_values(live.window(needed - 1, window), all.window(bar, window)));
    }
    Bars rewritten = bars;
    multiply_prices(rewritten, 5000, 10);
    std::fill(rewritten.volume.begin() + 5000, rewritten.volume.end(), 1e6);
    CHECK(same_values(compute_features(rewritten, settings).window(4999, 5000), all.window(4999, 5000)));
  }
}

TEST_CASE("identical bars without volume give finite features", "[features]") {
  Bars bars = test::random_bars(400);
  for (auto* prices : {&bars.open, &bars.high, &bars.low, &bars.close}) std::fill(prices->begin(), prices->end(), 1.1);
  std::fill(bars.volume.begin(), bars.volume.end(), 0);
  for (const FeatureSettings& settings : every_feature_choice()) {
    const Features raw = compute_features(bars, settings);
    const Features scaled = Scaler::fit(raw, {0, 400}).apply(raw);
    for (const Features* features : {&raw, &scaled}) {
      CHECK(std::all_of(features->values.begin(), features->values.end(),
                        [](float value) { return std::isfinite(value); }));
    }
  }
}

TEST_CASE("volatility scaling makes a wild market look like a calm one", "[features]") {
  const Bars calm = test::random_bars(300);
  Bars wild = calm;
  for (auto* prices : {&wild.open, &wild.high, &wild.low, &wild.close}) {
    for (double& price : *prices) price = 4400 + (price - 1.2) * 20'000;
  }
  const FeatureSettings settings{.set = {"candle"}, .volatility_scaled = {"candle"}};
  const Features a = compute_features(calm, settings);
  const Features b = compute_features(wild, settings);
  CHECK(a.row(299)[4] > 0.1);
  for (std::size_t at = 0; at < a.count; ++at) CHECK(a.row(299)[at] == Approx(b.row(299)[at]));
}

TEST_CASE("the scaler is fitted on its rows alone", "[features]") {
  const float missing = std::nanf("");
  const Features raw{.count = 2, .warm_up = 1, .values = {900, 900, 1, 5, 3, 5, missing, 5, 1000, 6}};
  const Scaler scaler = Scaler::fit(raw, {0, 4});
  CHECK(scaler == Scaler{.centre = {2, 5}, .scale = {1, 0}});
  CHECK(scaler.apply(raw).values == std::vector<float>{8, 0, -1, 0, 1, 0, 0, 0, 8, 0});
  CHECK_THROWS_AS(Scaler::fit(raw, {0, 1}), InputError);
}

TEST_CASE("wrong feature settings name their key", "[features]") {
  CHECK_THROWS_WITH(describe_features({.set = {"adx"}}), has("features.set") && has("macd"));
  CHECK_THROWS_WITH(describe_features({.set = {"rsi", "rsi"}}), has("twice"));
  CHECK_THROWS_WITH(describe_features({.window = 0}), has("features.window"));
  CHECK_THROWS_WITH(describe_features({.volatility_scaled = {"clock"}}), has("features.volatility_scaled"));
  CHECK_THROWS_WITH(compute_features(test::random_bars(3), {.extra = {"news"}}), has("features.extra") && has("news"));
}

TEST_CASE("a split by shares or dates leaves an embargo between the parts", "[split]") {
  const Bars bars = test::random_bars(1000);
  CHECK(make_splits(bars, {}, {}) == std::vector{Split{{46, 636}, {668, 768}, {800, 1000}}});
  CHECK(make_splits(bars, {.validation = bars.time[500] - 1, .test = bars.time[700], .embargo = 5}, {}) ==
        std::vector{Split{{46, 495}, {500, 695}, {700, 1000}}});
  CHECK(make_splits(bars, {.validation = 0.0}, {}).at(0).train == Range{46, 768});
  CHECK(make_splits(bars, {.validation = 0.0, .test = 0.0}, {}).at(0).train == Range{46, 1000});

  CHECK_THROWS_WITH(make_splits(bars.slice({0, 30}), {}, {}),
                    has("too few bars") && has("there are 30") && has("features.window"));
  CHECK_THROWS_WITH(make_splits(bars.slice({0, 160}), {}, {}),
                    has("training part would hold 2") && has("split.embargo"));
  CHECK_THROWS_WITH(make_splits(bars, {.test = make_time({2030})}, {}), has("split.test") && has("2030"));
}

TEST_CASE("walk-forward folds move by their test length and join up", "[split]") {
  const Bars bars = test::random_bars(1000, 1, seconds_per_day);  // 2020-01-06 to 2022-10-01
  WalkForward walk{.train = {.months = 12}, .validation = {.months = 2}, .test = {.months = 6}};
  const auto folds = make_splits(bars, {.embargo = 4, .walk_forward = walk}, {});
  const auto on = [&](int year, int month) { return bars.index_at(make_time({year, month, 21})); };
  REQUIRE(folds.size() == 3);
  CHECK(folds[0] == Split{{on(2020, 2), on(2021, 2) - 4}, {on(2021, 2), on(2021, 4) - 4}, {on(2021, 4), on(2021, 10)}});
  CHECK(folds[1] ==
        Split{{on(2020, 8), on(2021, 8) - 4}, {on(2021, 8), on(2021, 10) - 4}, {on(2021, 10), on(2022, 4)}});
  CHECK(folds[2].test == Range{on(2022, 4), 1000});

  walk.anchored = true;
  CHECK(make_splits(bars, {.embargo = 4, .walk_forward = walk}, {}).at(1).train == Range{46, on(2021, 8) - 4});
  walk.train = {.months = 36};
  CHECK_THROWS_WITH(make_splits(bars, {.walk_forward = walk}, {}),
                    has("too few bars") && has("split.walk_forward.train"));
}

TEST_CASE("times and durations follow the calendar", "[split]") {
  CHECK(parse_time("2024.03.01 14:00") == 1709301600);
  CHECK(parse_end_time("2024-03-01") == make_time({2024, 3, 2}) - 1);
  CHECK(parse_end_time("2024-03-01T00:00:00") == make_time({2024, 3, 1}));
  for (const char* wrong : {"01/02/2024", "2023-02-29", "2024-03-01 25:00", "0.2", ""}) CHECK(!parse_time(wrong));
  CHECK(format_time(-1) == "1969-12-31T23:59:59");
  CHECK(weekday(-1) == 2);
  CHECK(advance(make_time({2024, 1, 31}, 5), {.months = 1}) == make_time({2024, 2, 29}, 5));
  for (const char* text : {"2y", "3mo", "2w", "90d", "4h", "15min", "30s"})
    CHECK(format_duration(parse_duration(text).value_or(Duration{})) == text);
  CHECK(parse_duration("H4") == parse_duration("240min"));
  for (const char* wrong : {"3m", "0d", "-1d", "h", "1.5h", "99999999y"}) CHECK(!parse_duration(wrong));
}
