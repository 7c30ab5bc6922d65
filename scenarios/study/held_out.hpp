#pragma once

#include "barq/agent/model.hpp"
#include "study/trainer.hpp"

namespace barq::scenarios {

struct Outcome {
  Result result;
  agent::Model model;  ///< The last fold's.
};

/// The one look at held-out bars: each fold's winner trades its own stretch, and together they run one account.
Outcome evaluate_winners(const Design& design, Search search, const Trainer& trainer);

}  // namespace barq::scenarios
