#pragma once

#include <string>

#include "study/result.hpp"

namespace barq::scenarios {

/// The text of summary.json. An undefined figure is null.
std::string summary_json(const Result& result);

/// A key's value, from YAML on one line to JSON of its own type.
std::string setting_json(const std::string& yaml);

}  // namespace barq::scenarios
