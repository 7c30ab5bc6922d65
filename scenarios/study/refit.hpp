#pragma once

#include <filesystem>

#include "study/run_folder.hpp"
#include "study/trainer.hpp"

namespace barq::scenarios {

/// Trains the settings of the finished run in `run` again on all bars. No bars are left to validate on, so it trains
/// for as many updates as the run's typical seed chose. Every rank must call it; the leader passes its folder, and
/// writes the model and its summary under refit/.
void refit_run(const Design& design, const Trainer& trainer, const std::filesystem::path& run, RunFolder* folder);

}  // namespace barq::scenarios
