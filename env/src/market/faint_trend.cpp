#include "market/faint_trend.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace barq::env {

FaintTrend::FaintTrend(double sharpe, std::size_t lag)
    : usual_drift_(sharpe / std::sqrt(365.25 * 24 * 5 / 7)), moves_(lag) {}

double FaintTrend::strength() const {
  return std::sqrt(variance_) * std::tanh(sum_ / std::sqrt(static_cast<double>(moves_.capacity())));
}

double FaintTrend::drift() const { return usual_drift_ * strength() / mean_strength_; }

double FaintTrend::draw_deviation(std::size_t hour, kernels::RandomStream& random) {
  season_ = std::sqrt(1 - 0.6 * std::cos(2 * std::numbers::pi * static_cast<double>(hour) / 24));
  double squares = 0;
  for (int degree = 0; degree < 5; ++degree) squares += std::pow(random.normal(), 2);
  return season_ * std::min(std::sqrt(variance_ * 3 / squares), 12.0);
}

void FaintTrend::observe(double move) {
  mean_strength_ += (std::abs(strength()) - mean_strength_) / ++bars_seen_;
  const double shock = move / season_;
  if (moves_.full()) sum_ -= moves_.front();
  moves_.push_back(shock / std::sqrt(variance_));
  sum_ += moves_.back();
  variance_ = 0.02 + 0.06 * shock * shock + 0.92 * variance_;
}

}  // namespace barq::env
