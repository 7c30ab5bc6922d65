#pragma once

#include <span>
#include <vector>

#include "forecast/sample.hpp"

namespace barq::agent {

/// One bar's forecast, in sigmas.
struct BarForecast {
  BarForecast(const Forecast& forecast, std::span<const float> features, std::span<const float> columns)
      : mean(sum_of_terms(forecast.terms, forecast.mean, columns)),
        ahead(sum_of_terms(forecast.terms, forecast.ahead, columns)),
        log_scale(sum_of_terms(forecast.terms, forecast.log_scale, columns)),
        sigma(sigma_of(forecast, features)) {}

  /// What the agent reads, unscaled, in the order that Forecast gives.
  void append_inputs(const Forecast& forecast, std::span<const float> features, std::vector<float>& inputs) const {
    const float unit = forecast.move_unit * sigma;
    inputs.insert(inputs.end(), {mean, ahead, log_scale, mean * unit, ahead * unit});
    for (const std::size_t feature : forecast.passed) inputs.push_back(features[feature]);
  }

  float mean;
  float ahead;
  float log_scale;
  float sigma;
};

}  // namespace barq::agent
