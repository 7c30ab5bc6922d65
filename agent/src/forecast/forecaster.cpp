#include <fmt/format.h>

#include <optional>

#include "barq/kernels/error.hpp"
#include "forecast/agent_inputs.hpp"
#include "forecast/encoder_pass.hpp"

namespace barq::agent {

struct Forecaster::Parts {
  const Forecast& forecast;
  const env::Features& features;
  std::optional<EncoderPass> encoder;
};

Forecaster::Forecaster(const kernels::Device& device, const Forecast& forecast, const env::Features& features)
    : parts_(std::make_unique<Parts>(Parts{forecast, features})) {
  if (features.count != forecast.features) {
    throw InputError(
        fmt::format("the forecast reads {} features a bar, but the history has {}. Use the model's features",
                    forecast.features, features.count));
  }
  if (!forecast.encoder_weights.empty()) parts_->encoder.emplace(device, forecast.encoder, forecast.encoder_weights);
}

Forecaster::Forecaster(Forecaster&&) noexcept = default;
Forecaster& Forecaster::operator=(Forecaster&&) noexcept = default;
Forecaster::~Forecaster() = default;

ForecastRows Forecaster::over(env::Range range) const {
  const auto& [forecast, features, encoder] = *parts_;
  if (range.begin > range.end || range.end > features.bars()) {
    throw InputError(fmt::format("bars {} to {} cannot be forecast in a history of {}. Keep within it", range.begin,
                                 range.end, features.bars()));
  }
  const std::vector<float> encoded = encoder ? encoder->outputs(features, range) : std::vector<float>(range.size());
  ForecastRows rows{.inputs = {.count = forecast.agent_inputs()}};
  rows.inputs.values.reserve(range.size() * rows.inputs.count);
  std::vector<float> columns(features.count + 2);
  for (std::size_t bar = range.begin; bar < range.end; ++bar) {
    fill_columns(features.row(bar), encoded[bar - range.begin], columns);
    const BarForecast own(forecast, features.row(bar), columns);
    rows.mean.push_back(own.mean * own.sigma);
    rows.scale.push_back(std::exp(own.log_scale) * own.sigma);
    own.append_inputs(forecast, features.row(bar), rows.inputs.values);
  }
  rows.inputs = forecast.scaler.apply(std::move(rows.inputs));
  return rows;
}

}  // namespace barq::agent
