#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <vector>

#include "barq/agent/model.hpp"
#include "config/load.hpp"
#include "study/train/job.hpp"

// What a model's notes say of where it came from, so that the file alone is enough to use it.
namespace barq::scenarios {

/// Notes the job's scenario and the times that it learned from.
/// Nothing is noted that would differ between equal runs, such as a path.
void note_provenance(agent::Model& model, const Job& job);

/// The model's own instrument under a name such as `latest` takes its old name, and so its quote and its own rules.
void restore_symbol_name(const agent::Model& model, BarSource& source);

/// The model itself or, where each symbol has its own agent, the one for `symbol` or else null.
const agent::Model* agent_of_symbol(const agent::Model& model, const std::string& symbol);

/// As in the model's own run.
env::Duration noted_trend_lookback(const agent::Model& model);

/// Marks a model that was trained on all bars.
void note_refit(agent::Model& model);

/// The scenario that the model was trained under, for use on other bars. Overrides may change how bars are read and
/// traded, and the choice rule; an InputError names any other change. `file` names the model in messages.
Scenario scenario_of(const agent::Model& model, const std::filesystem::path& file, const Overrides& overrides);

/// `overlap`, if the model trained or was chosen on times within `range`.
std::optional<Warning> overlap_warning(const agent::Model& model, const env::Bars& bars, env::Range range);

/// `other_period` if the bars are of another length than those it trained on, and `refit_model`.
std::vector<Warning> usage_warnings(const agent::Model& model, const env::Bars& bars);

}  // namespace barq::scenarios
