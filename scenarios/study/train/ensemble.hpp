#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "barq/agent/model.hpp"
#include "study/train/scheduler.hpp"

namespace barq::scenarios {

/// The finished seeds of one trial in one fold, as a model.
struct Ensemble {
  agent::Model model;              ///< Of the seeds that did not diverge.
  std::vector<std::size_t> seeds;  ///< Which those are; none where they differ among the symbols.
  std::vector<AgentTraining> training;
  agent::ClippedMass clipped_targets;
  std::string engine;
  std::vector<Warning> warnings;
};

/// `jobs` are as jobs_like() gives them. Throws Error when every seed diverged.
Ensemble gather_ensemble(std::span<const Job> jobs, const Scheduler& scheduler);

}  // namespace barq::scenarios
