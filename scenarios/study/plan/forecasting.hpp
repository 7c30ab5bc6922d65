#pragma once

#include <optional>

#include "study/plan/dataset.hpp"

namespace barq::scenarios {

/// Decides agent.forecast, and gives the features their horizon where it is on. Where `auto` leaves it off, the warning
/// says why. Throws InputError where `true` cannot be met.
std::optional<Warning> plan_forecast(const Scenario& scenario, Dataset& data);

}  // namespace barq::scenarios
