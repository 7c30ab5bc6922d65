#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "barq/env/reader.hpp"

namespace barq::scenarios {

/// A commented scenario that runs on `symbols`, which were read from `paths` under `settings` ("key.path=value").
/// Throws InputError when the bars are too few for any scenario.
std::string starter_scenario(const std::vector<std::filesystem::path>& paths,
                             const std::vector<env::SymbolFile>& symbols, const std::vector<std::string>& settings);

}  // namespace barq::scenarios
