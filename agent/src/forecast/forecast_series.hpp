#pragma once

#include <vector>

#include "barq/agent/forecast.hpp"
#include "barq/kernels/buffer.hpp"

namespace barq::agent {

/// What a policy's network reads of a history, on the device. Bars are forecast when they are first asked for, since
/// the encoder is dear and a policy is often judged on a small part. The features must outlive it.
class ForecastSeries {
 public:
  ForecastSeries(const kernels::Device& device, Forecast forecast, const env::Features& features);
  ForecastSeries(const ForecastSeries&) = delete;
  ForecastSeries& operator=(const ForecastSeries&) = delete;

  /// [bars][the agent's inputs]
  const kernels::Buffer<float>& inputs() const { return inputs_; }

  void fill(env::Range range);

  /// As Policy::forecast_coverage(), for a range that has been filled.
  std::vector<double> coverage(const env::Bars& bars, env::Range range) const;

 private:
  Forecast forecast_;
  Forecaster forecaster_;
  kernels::Buffer<float> inputs_;
  std::vector<bool> filled_;
  std::vector<float> mean_;
  std::vector<float> scale_;
};

}  // namespace barq::agent
