#include <algorithm>
#include <cmath>

#include "verdict/normal.hpp"
#include "verdict/parts.hpp"

namespace barq::env {
namespace {

/// The true mean, in standard errors, that passes four times in five after `trials` tries (Šidák's correction).
double detectable_score(std::size_t trials) {
  // The returns and the timing must both pass, which costs about this much in tests/bench/level_and_power.py.
  constexpr double second_test = 0.1;
  const double level = -std::expm1(std::log(edge_confidence) / static_cast<double>(trials));
  return normal_score(level) + normal_score(0.2) + second_test;
}

std::optional<double> timing_p_value(std::span<const double> timing) {
  // A constant position differs from its own average by rounding alone.
  const bool varies = std::any_of(timing.begin(), timing.end(), [](double gain) { return std::abs(gain) > 1e-9; });
  return varies ? std::optional(bootstrap_p_value(timing)) : std::nullopt;
}

}  // namespace

Significance test_significance(const Gains& gains, std::size_t trials, double bars_per_year) {
  const double annual = std::sqrt(bars_per_year);
  const Moments moments = moments_of(gains.returns);
  // Tries without skill scatter by sampling error alone.
  const double luck_variance = 1 / static_cast<double>(moments.count);
  Significance result{.bars = moments.count,
                      .trials = trials,
                      .probabilistic_sharpe = probabilistic_sharpe(moments),
                      .deflated_sharpe = deflated_sharpe(moments, trials, luck_variance),
                      .deflation_threshold = annual * expected_best_sharpe(trials, luck_variance),
                      .detectable_sharpe = annual * detectable_score(trials) * std::sqrt(luck_variance)};
  if (const auto sharpe = moments.sharpe()) result.sharpe = annual * *sharpe;
  if (const auto interval = sharpe_interval(gains.returns)) {
    result.sharpe_interval = Interval{annual * interval->low, annual * interval->high};
  }
  result.timing_p_value = timing_p_value(gains.timing);
  if (result.timing_p_value) result.timing_gain = moments_of(gains.timing).mean;
  return result;
}

double least_confidence(const Significance& significance) {
  return std::min(significance.probabilistic_sharpe.value_or(0), 1 - significance.timing_p_value.value_or(1));
}

double least_confidence(const Gains& gains) {
  return least_confidence(Significance{.probabilistic_sharpe = probabilistic_sharpe(moments_of(gains.returns)),
                                       .timing_p_value = timing_p_value(gains.timing)});
}

double bars_factor_to_settle(const Significance& significance) {
  // Too few bars for the bootstrap say nothing of the timing.
  const double confidence =
      significance.sharpe_interval ? least_confidence(significance) : significance.probabilistic_sharpe.value_or(0);
  const double score = std::max(normal_score(1 - confidence), 0.01);
  return std::pow(detectable_score(significance.trials) / score, 2);
}

bool is_implausible(const Significance& significance) {
  return significance.sharpe_interval && significance.sharpe_interval->low > 5;
}

}  // namespace barq::env
