#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "barq/kernels/error.hpp"
#include "base/outputs.hpp"

namespace barq::scenarios {

struct ExportFile {
  std::filesystem::path path;
  std::string_view what;
  std::string content;
};

/// Writes the files, each with a checksum of itself. An earlier export is replaced, but first kept aside, with a
/// warning, if it has changed since. Throws InputError, naming `option`, before it writes anything if a path is an
/// input or, without `force`, someone else's file.
std::vector<Warning> write_export(const std::vector<ExportFile>& files, base::Outputs& outputs, std::string_view option,
                                  bool force);

}  // namespace barq::scenarios
