#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <vector>

#include "barq/agent/policy.hpp"
#include "config/load.hpp"
#include "study/dataset.hpp"
#include "study/result.hpp"

// Uses of a saved model, and of decisions that were made elsewhere.
namespace barq::scenarios {

/// A saved model beside the bars to use it on.
struct Deployment {
  std::filesystem::path model_file;
  agent::Model model;  ///< With the scenario's choice rule.
  Scenario scenario;
  BarSource source;

  /// `run` is a run folder or a model file; `overrides` must name the bar file.
  static Deployment load(const std::filesystem::path& run, const Overrides& overrides);

  /// The bars that one decision reads, its own included.
  std::size_t bars_needed() const;

  /// The bars from `from` to `to`, inclusive, that have enough bars before them. Throws InputError for fewer than two.
  env::Range range(std::optional<env::Time> from, std::optional<env::Time> to) const;

  /// At the last bar. Throws InputError for too few bars, or when a model that reads the open profit lacks the price.
  agent::Situation situation(env::Action position, std::optional<double> entry_price) const;
};

Result evaluate_model(const kernels::Device& device, const Deployment& deployment, env::Range range);

/// What evaluate_model() decides in that situation.
agent::Outlook predict(const kernels::Device& device, const Deployment& deployment, agent::Situation situation);

struct Replay {
  Result result;
  std::size_t first_decision = 0;  ///< A bar.
};

/// Trades the decisions in a file over all of the scenario's bars. It needs no device.
Replay replay_decisions(const Scenario& scenario, const std::filesystem::path& decisions);

}  // namespace barq::scenarios
