#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "barq/env/features.hpp"
#include "features/series.hpp"

// The columns that FeatureSettings::horizon adds: moves, shadows, volume and ranges in units of volatility, and the
// clock. A horizon of 0 has none.
namespace barq::env {

std::vector<FeatureInfo> describe_forecast_columns(std::size_t horizon);
std::vector<series::Series> compute_forecast_columns(const series::Prices& prices, std::size_t horizon);
std::string forecast_notation(std::size_t horizon);

}  // namespace barq::env
