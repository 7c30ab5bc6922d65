#pragma once

#include <string>

#include "barq/agent/forecast.hpp"

namespace barq::scenarios {

/// What the forecast uses, in a few sentences. They hold the user's names of columns.
std::string forecast_words(const agent::ForecastFindings& findings);

}  // namespace barq::scenarios
