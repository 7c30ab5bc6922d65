#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "barq/agent/policy.hpp"
#include "study/judge/judging.hpp"

namespace barq::scenarios {

/// What a model does on each symbol's bars within a range of the calendar.
struct ModelDecisions {
  BasketDecisions policy;
  std::vector<BasketDecisions> seeds;  ///< Each trading alone; none where the symbols' models differ in their number.
  std::optional<PolicyView> view;      ///< Of the first symbol among those with the most bars to decide on.
  std::vector<Warning> warnings;       ///< `idle_symbols`
};

/// The model as it trades under `rules`: the one for this symbol, without its others. Null where each symbol has its
/// own agent and this one has none.
std::optional<agent::Model> model_for(const agent::Model& model, const std::string& symbol,
                                      const env::MarketRules& rules);

/// A symbol stays flat until it has the bars for a decision, and throughout if it has no model.
ModelDecisions decide(const kernels::Device& device, const agent::Model& model, const Terms& terms, env::Range range,
                      bool with_view);

}  // namespace barq::scenarios
