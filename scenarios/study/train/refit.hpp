#pragma once

#include "study/store/store.hpp"
#include "study/train/scheduler.hpp"

namespace barq::scenarios {

/// Trains the settings of the finished run in `store` again on all bars. No bars are left to validate on, so it trains
/// for as many updates as the run's typical seed chose. Every rank must call it; the leader stores the model.
void refit_run(const Design& design, const Scheduler& scheduler, Store& store);

}  // namespace barq::scenarios
