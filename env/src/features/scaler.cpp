#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "barq/env/features.hpp"
#include "barq/kernels/error.hpp"

namespace barq::env {

Scaler Scaler::fit(const Features& features, Range train) {
  train.begin = std::max(train.begin, features.warm_up);
  if (train.begin >= train.end || train.end > features.bars()) {
    throw InputError(fmt::format("too few bars to fit a scaler: rows {} to {} of {}, after a warm-up of {}",
                                 train.begin, train.end, features.bars(), features.warm_up));
  }
  // The mean of term(feature, value) over the values that are not missing.
  const auto means = [&](auto term) {
    std::vector<double> sums(features.count);
    std::vector<double> counts(features.count);
    for (std::size_t bar = train.begin; bar < train.end; ++bar) {
      const auto row = features.row(bar);
      for (std::size_t feature = 0; feature < features.count; ++feature) {
        if (std::isnan(row[feature])) continue;
        sums[feature] += term(feature, row[feature]);
        counts[feature] += 1;
      }
    }
    for (std::size_t feature = 0; feature < features.count; ++feature) sums[feature] /= std::max(counts[feature], 1.0);
    return sums;
  };
  const auto mean = means([](std::size_t, double value) { return value; });
  const auto variance =
      means([&](std::size_t feature, double value) { return (value - mean[feature]) * (value - mean[feature]); });

  Scaler scaler;
  for (std::size_t feature = 0; feature < features.count; ++feature) {
    const double deviation = std::sqrt(variance[feature]);
    const bool varies = deviation > std::max(1e-6 * std::abs(mean[feature]), 1e-30);  // by more than float's rounding
    scaler.centre.push_back(static_cast<float>(mean[feature]));
    scaler.scale.push_back(varies ? static_cast<float>(1 / deviation) : 0);
  }
  return scaler;
}

Features Scaler::apply(Features features) const {
  if (centre.size() != features.count || scale.size() != features.count) {
    throw InputError(fmt::format("the scaler was fitted to {} features a bar, not {}", centre.size(), features.count));
  }
  for (std::size_t row = 0; row < features.values.size(); row += features.count) {
    for (std::size_t feature = 0; feature < features.count; ++feature) {
      float& value = features.values[row + feature];
      value = std::isnan(value) ? 0 : std::clamp((value - centre[feature]) * scale[feature], -limit, limit);
    }
  }
  return features;
}

}  // namespace barq::env
