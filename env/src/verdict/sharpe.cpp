#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "barq/env/statistics.hpp"
#include "verdict/normal.hpp"

// Bailey and López de Prado's probabilistic and deflated Sharpe ratios.
namespace barq::env {

Moments moments_of(std::span<const double> values) {
  if (values.empty()) return {};
  const auto count = static_cast<double>(values.size());
  Moments moments{.count = values.size(), .mean = std::accumulate(values.begin(), values.end(), 0.0) / count};

  double second = 0;
  double third = 0;
  double fourth = 0;
  for (const double value : values) {
    const double distance = value - moments.mean;
    const double square = distance * distance;
    second += square;
    third += square * distance;
    fourth += square * square;
  }
  const double variance = second / count;
  // Equal values leave a variance of rounding errors.
  if (variance <= 1e-20 * moments.mean * moments.mean) return moments;
  moments.deviation = std::sqrt(second / (count - 1));
  moments.skew = third / count / (variance * std::sqrt(variance));
  moments.kurtosis = fourth / count / (variance * variance);
  return moments;
}

std::optional<double> probabilistic_sharpe(const Moments& returns, double threshold) {
  const std::optional<double> sharpe = returns.sharpe();
  if (!sharpe || returns.count < 2) return std::nullopt;
  const double variance = 1 - returns.skew * *sharpe + (returns.kurtosis - 1) / 4 * *sharpe * *sharpe;
  const double score = (*sharpe - threshold) * std::sqrt(static_cast<double>(returns.count - 1) / variance);
  if (!std::isfinite(score)) return std::nullopt;
  return normal_tail(-score);
}

double expected_best_sharpe(std::size_t trials, double sharpe_variance) {
  if (trials < 2) return 0;
  const auto count = static_cast<double>(trials);
  return std::sqrt(sharpe_variance) * ((1 - std::numbers::egamma) * normal_score(1 / count) +
                                       std::numbers::egamma * normal_score(1 / (count * std::numbers::e)));
}

std::optional<double> deflated_sharpe(const Moments& returns, std::size_t trials, double sharpe_variance) {
  return probabilistic_sharpe(returns, expected_best_sharpe(trials, sharpe_variance));
}

}  // namespace barq::env
