#pragma once

#include <algorithm>
#include <cmath>
#include <string>
#include <vector>

#include "barq/env/synthetic.hpp"
#include "barq/env/verdict.hpp"
#include "barq/kernels/random.hpp"

// What the tests of the verdict share.
namespace barq::env {

inline const MarketRules low_costs{.commission = {.rate = 1e-5}};

inline Assessment judge_decisions(const Bars& bars, const MarketRules& rules, const std::vector<Action>& decisions,
                                  const Evidence& evidence = {}) {
  const Market market(bars, rules);
  return judge(market, simulate(market, {0, bars.size()}, decisions), evidence);
}

inline MarketRules synthetic_costs(SyntheticKind kind) { return {.commission = {.rate = synthetic_commission(kind)}}; }

inline Assessment judge_informed(const SyntheticSettings& settings, const Evidence& evidence = {}) {
  const SyntheticMarket market = make_synthetic(settings);
  return judge_decisions(market.bars, synthetic_costs(settings.kind), market.informed, evidence);
}

inline bool warns_of(const Assessment& assessment, std::string_view code) {
  return std::any_of(assessment.warnings.begin(), assessment.warnings.end(),
                     [&](const Warning& warning) { return warning.code == code; });
}

/// Their names, each followed by a space.
inline std::string failed_tests(const Assessment& assessment) {
  std::string names;
  for (const VerdictTest& test : assessment.tests) names += test.passed ? "" : test.name + " ";
  return names;
}

inline void add_bar(Bars& bars, Time time, double open, double close) {
  bars.time.push_back(time);
  bars.open.push_back(open);
  bars.high.push_back(std::max(open, close));
  bars.low.push_back(std::min(open, close));
  bars.close.push_back(close);
}

/// Sides that change once in `hold` bars, on average.
inline std::vector<Action> random_sides(std::size_t count, double hold, std::uint64_t seed) {
  kernels::RandomStream random(seed, 1);
  std::vector<Action> sides(count, Action::buy);
  for (std::size_t bar = 1; bar < count; ++bar) {
    const bool is_long = (sides[bar - 1] == Action::buy) != (random.uniform() * hold < 1);
    sides[bar] = is_long ? Action::buy : Action::sell;
  }
  return sides;
}

/// A market in which `sides` earn about the annual ratio `sharpe`, with a drift in proportion to each bar's variance.
struct PlantedEdge {
  std::vector<double> variances{1};  ///< of each bar of a day, relative
  Time period = 3600;
  std::size_t days = 1826;
  double sharpe = 3;
  double hold = 5;
  std::uint64_t seed = 1;
  std::vector<Action> sides = random_sides(days * variances.size(), hold, seed);

  Bars bars() const {
    double whole_day = 0;
    for (const double variance : variances) whole_day += variance;
    kernels::RandomStream random(seed, 2);
    Bars made;
    double price = 100;
    for (std::size_t bar = 0; bar < sides.size(); ++bar) {
      const std::size_t slot = bar % variances.size();
      const double share = variances[slot] / whole_day;
      const double drift = bar == 0 ? 0 : direction(sides[bar - 1]) * sharpe / std::sqrt(365.25) * share;
      const double open = price;
      price *= 1 + 0.01 * (drift + std::sqrt(share) * random.normal());
      add_bar(made, static_cast<Time>(bar / variances.size()) * seconds_per_day + static_cast<Time>(slot) * period,
              open, price);
    }
    return made;
  }

  Assessment judged(const Evidence& evidence = {}) const { return judge_decisions(bars(), low_costs, sides, evidence); }
};

}  // namespace barq::env
