#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "barq/env/reader.hpp"

namespace barq::scenarios {

/// A commented scenario that runs on `file`, which was read from `path` under `settings` ("key.path=value").
/// Throws InputError when the bars are too few for any scenario.
std::string starter_scenario(const std::filesystem::path& path, const env::BarFile& file,
                             const std::vector<std::string>& settings);

}  // namespace barq::scenarios
