#pragma once

#include <span>
#include <string>

#include "study/cohort.hpp"
#include "study/design.hpp"
#include "study/job_store.hpp"
#include "study/monitor.hpp"
#include "study/ranks.hpp"

namespace barq::scenarios {

/// Trains jobs: those of one shape together, as far as memory allows, and the rest in turns.
struct Trainer {
  Workplace place;
  JobStore store;
  Ranks ranks;
  Monitor monitor;

  /// Brings each job to its `until`, unless it is there already or has finished. Every rank must call it with the same
  /// jobs; each trains its share, and it returns when all have.
  void train(std::span<const Job> jobs, const std::string& stage) const;
};

/// Throws an InputError that names the key to lower unless one agent of each shape in the design fits.
void require_memory(const Workplace& place, const Design& design);

}  // namespace barq::scenarios
