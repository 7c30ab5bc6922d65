#pragma once

#include <cstddef>
#include <span>

#include "study/store/job_store.hpp"
#include "study/train/learner.hpp"

namespace barq::scenarios {

/// Trains jobs as one group, from their checkpoints to their `until`, and saves them. They must be compatible,
/// with one timetable, and each must have done `start` updates. `progress` is advanced by one for each job and update.
/// When a stop is asked for, it saves them and throws Interrupted.
void train_group(Learner& learner, std::span<const Job> jobs, std::size_t start, const JobStore& store,
                 const Monitor& monitor, Progress& progress);

}  // namespace barq::scenarios
