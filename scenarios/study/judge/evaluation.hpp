#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "barq/agent/policy.hpp"
#include "config/load.hpp"
#include "study/plan/dataset.hpp"
#include "study/store/store.hpp"

// Uses of a saved model, and of decisions that were made elsewhere.
namespace barq::scenarios {

/// The times of --from and --to, both included.
struct Period {
  std::optional<env::GivenTime> from;
  std::optional<env::GivenTime> to;

  /// Its end may lie before its begin. Throws InputError for an offset where the bars' zone is unknown.
  env::Range within(const env::Bars& bars) const;
};

/// A saved model beside the bars to use it on.
struct Deployment {
  std::filesystem::path model_file;
  agent::Model model;  ///< With the scenario's choice rule.
  Scenario scenario;
  BarSource source;
  std::string trained_name;  ///< Of the one file that the model was trained on, where its run folder tells.

  /// `run` is a run folder or a model file. The bars are those of `sources`, or else the file that `overrides` names.
  static Deployment load(const std::filesystem::path& run, const Overrides& overrides, const Sources& sources = {});
  /// The same for a model in memory. `model_file` names it in messages.
  static Deployment of(agent::Model trained, std::filesystem::path model_file, Overrides overrides,
                       const Sources& sources = {});

  /// The bars that one decision reads, its own included.
  std::size_t bars_needed() const;

  /// The bars of the period that have enough bars before them. Throws InputError for fewer than two.
  env::Range range(const Period& period = {}) const;

  /// The model and the market in which it decides on one symbol. The market refers to `source`.
  agent::Model model_of(std::size_t symbol) const;
  env::Market market_of(std::size_t symbol) const;

  /// The source's, and `other_instrument`.
  std::vector<Warning> prediction_warnings() const;

  /// At the symbol's last bar. Throws InputError for too few bars, or when a model that reads the open profit lacks the
  /// price.
  agent::Situation situation(env::Action position, std::optional<double> entry_price, std::size_t symbol = 0) const;
};

/// Judges the model on `range`, and stores the result.
Result evaluate_model(const kernels::Device& device, const Deployment& deployment, env::Range range, Store& store);

/// What evaluate_model() decides in that situation.
agent::Outlook predict(const kernels::Device& device, const Deployment& deployment, agent::Situation situation,
                       std::size_t symbol = 0);

/// What `barq predict --json` prints for one symbol.
std::string prediction_json(const Deployment& deployment, env::Action position, const agent::Outlook& outlook,
                            std::size_t symbol = 0);

/// A file of decisions, or its content where `file` only names it in messages.
struct DecisionText {
  std::filesystem::path file;
  std::optional<std::string> text;
};

/// Trades the decisions over the period, by default from the first on, and stores the result. It needs no device.
Result replay_decisions(const Scenario& scenario, const Sources& sources, const DecisionText& decisions, Store& store,
                        const Period& period = {});

}  // namespace barq::scenarios
