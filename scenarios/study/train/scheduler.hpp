#pragma once

#include <span>
#include <string>

#include "study/plan/design.hpp"
#include "study/store/job_store.hpp"
#include "study/train/learner.hpp"
#include "study/train/ranks.hpp"

namespace barq::scenarios {

/// Trains jobs: compatible ones together, as far as memory allows, and the groups one after another.
struct Scheduler {
  Learner& learner;
  JobStore store;
  Ranks ranks;
  Monitor monitor;

  /// Brings each job to its `until`, unless it is there already or has finished. Every rank must call it with the same
  /// jobs; each trains its share, and it returns when all have.
  void train(std::span<const Job> jobs, const std::string& stage) const;
};

/// Throws an InputError that names the key to lower unless one agent of each kind in the design fits.
void require_memory(Learner& learner, const Design& design);

}  // namespace barq::scenarios
