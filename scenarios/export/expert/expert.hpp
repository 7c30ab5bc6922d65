#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "barq/agent/model.hpp"
#include "barq/kernels/device.hpp"
#include "config/scenario.hpp"
#include "export/export_files.hpp"

namespace barq::scenarios {

struct ExpertSource {
  const agent::Model& model;
  std::filesystem::path model_file;  ///< The verdict is read from the run folder around it.
  const Scenario& scenario;
  std::string symbol;  ///< Whose market rules become the inputs' defaults. May be empty.
};

/// A MetaTrader 5 Expert Advisor, named after `folder`: its source, model and worked examples, and a page on installing
/// it. Throws InputError, before it opens a device, for a model that a terminal cannot run.
std::vector<ExportFile> expert_files(const ExpertSource& source, const std::filesystem::path& folder,
                                     const std::function<kernels::Device()>& open_device);

}  // namespace barq::scenarios
