#include "forecast/forecast_series.hpp"

#include <algorithm>
#include <utility>

#include "forecast/sample.hpp"

namespace barq::agent {

ForecastSeries::ForecastSeries(const kernels::Device& device, Forecast forecast, const env::Features& features)
    : forecast_(std::move(forecast)),
      forecaster_(device, forecast_, features),
      inputs_(device, features.bars() * forecast_.agent_inputs()),
      filled_(features.bars()),
      mean_(features.bars()),
      scale_(features.bars()) {}

void ForecastSeries::fill(env::Range range) {
  while (!range.empty() && filled_[range.begin]) ++range.begin;
  if (range.empty()) return;
  const ForecastRows rows = forecaster_.over(range);
  inputs_.write(rows.inputs.values, range.begin * rows.inputs.count);
  for (std::size_t bar = range.begin; bar < range.end; ++bar) {
    filled_[bar] = true;
    mean_[bar] = rows.mean[bar - range.begin];
    scale_[bar] = rows.scale[bar - range.begin];
  }
}

std::vector<double> ForecastSeries::coverage(const env::Bars& bars, env::Range range) const {
  if (range.size() < 3) return {};
  std::vector<double> below(forecast_levels.size());
  for (std::size_t bar = range.begin; bar + 2 < range.end; ++bar) {
    const double residual = (tradable_move(bars, bar) - mean_[bar]) / scale_[bar];
    for (std::size_t level = 0; level < below.size(); ++level)
      below[level] += residual < forecast_.quantiles[level] ? 1 : 0;
  }
  for (double& count : below) count /= static_cast<double>(range.size() - 2);
  return below;
}

}  // namespace barq::agent
