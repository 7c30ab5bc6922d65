#pragma once

#include "study/plan/design.hpp"
#include "study/store/run_folder.hpp"

namespace barq::scenarios {

inline constexpr int run_folder_format = 1;

/// Makes the folder ready for the design. When resuming a run, it throws an InputError that names the difference
/// unless the scenario and the data are as they were; otherwise it clears the folder and records them.
/// Gives a warning when the run began on another device.
std::optional<Warning> prepare_folder(RunFolder& folder, const Design& design, const std::string& device_name);

/// The format of the scenario that began the run in `run`, if there is one. To resume the run, load the scenario with
/// it as Overrides::format.
std::optional<std::size_t> scenario_format_of(const std::filesystem::path& run);

/// Whether all results were written.
bool is_finished(const RunFolder& folder);

}  // namespace barq::scenarios
