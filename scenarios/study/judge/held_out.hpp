#pragma once

#include "study/store/store.hpp"
#include "study/train/scheduler.hpp"

namespace barq::scenarios {

/// The one look at held-out bars: each fold's winner trades its own stretch, and together they run one account.
Outcome evaluate_winners(const Design& design, Search search, const Scheduler& scheduler,
                         const kernels::Device& device);

}  // namespace barq::scenarios
