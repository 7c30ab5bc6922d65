#pragma once

#include <cstddef>
#include <vector>

#include "study/train/scheduler.hpp"

namespace barq::scenarios {

/// The jobs of one trial in one fold, up to the end of a round.
std::vector<Job> jobs_of(const Design& design, std::size_t trial, std::size_t fold, std::size_t round);

/// Of these seeds' scores, the index of the typical one: the median, and the lower of the middle two. An unset score,
/// which is a diverged seed's, counts as the worst.
std::size_t typical_seed(const std::vector<std::optional<double>>& scores);

/// Trains the design's trials, round by round, and chooses a winner for each fold on validation bars alone. Throws
/// Error when a fold has no agent that did not diverge.
Search select_trials(const Design& design, const Scheduler& scheduler);

}  // namespace barq::scenarios
