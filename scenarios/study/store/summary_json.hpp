#pragma once

#include <string>

#include "study/result.hpp"

namespace barq::scenarios {

/// The text of summary.json. An undefined figure is null.
std::string summary_json(const Result& result);

}  // namespace barq::scenarios
