#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <vector>

#include "config/scenario.hpp"
#include "study/plan/dataset.hpp"

namespace barq::scenarios {

/// One combination of the searched values. A plain run is a search of one trial.
struct Trial {
  std::vector<std::string> values;  ///< For each axis of tune.space, as YAML on one line.
  Scenario scenario;                ///< With those values set, and no `tune` section.
  std::string refusal;              ///< Why the combination is invalid; empty when it is not.
  std::shared_ptr<const Dataset> data;
  std::shared_ptr<const Terms> terms;
  std::optional<Warning> forecast_off;  ///< Why `auto` left the forecast off.

  bool skipped() const { return !refusal.empty(); }
};

/// The trials of the scenario's search, without their data. A grid's last axis changes fastest; random draws depend on
/// `seed` alone. No combination appears twice. Throws InputError for a space that cannot be searched.
std::vector<Trial> expand_space(const Scenario& scenario);

/// The updates that a trial has done at the end of a round, counted from 0. Only halving has more than one round.
std::size_t updates_after_round(const TuneSpec& tune, const Scenario& trial, std::size_t round);
std::size_t round_count(const TuneSpec& tune);

/// The updates between the points of a learning curve, which are the validations where there are any.
std::size_t point_interval(const Scenario& scenario);

}  // namespace barq::scenarios
