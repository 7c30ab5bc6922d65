#pragma once

#include "study/design.hpp"
#include "study/run_folder.hpp"

namespace barq::scenarios {

inline constexpr int run_folder_format = 1;

/// Makes the folder ready for the design. When resuming a run, it throws an InputError that names the difference
/// unless the scenario and the data are as they were; otherwise it clears the folder and records them.
/// Gives a warning when the run began on another device.
std::optional<Warning> prepare_folder(RunFolder& folder, const Design& design, const std::string& device_name);

/// Whether all results were written.
bool is_finished(const RunFolder& folder);

}  // namespace barq::scenarios
