#pragma once

#include <span>
#include <string>
#include <string_view>

#include "barq/agent/model.hpp"

namespace barq::agent {

/// Throws InputError unless all but the scaler and the weights is in range and fits together.
void require_consistent(const Model& model);
void require_consistent(const Forecast& forecast);

/// Throws InputError unless each arena is finite and of the network's size. `what` names one.
void require_weights(std::span<const std::vector<float>> arenas, const nn::NetworkSpec& network, std::string_view what);

/// In a row of the history that the model reads.
inline std::size_t feature_count(const Model& model) {
  return model.forecast ? model.forecast->features : model.network.features;
}

/// That, and a finite scaler and at least one seed of finite weights, all of the right sizes.
void require_usable(const Model& model);

/// All but the scaler, the weights and the notes, as JSON. parse_settings throws InputError.
std::string settings_json(const Model& model);
Model parse_settings(const std::string& json);

/// The same for a forecast, without its encoder's weights.
std::string settings_json(const Forecast& forecast);
Forecast parse_forecast_settings(const std::string& json);

/// The first setting in which two networks differ, such as "encoder.width is 32 in the model and 64 here".
std::string first_difference(const nn::NetworkSpec& saved, const nn::NetworkSpec& wanted);

}  // namespace barq::agent
