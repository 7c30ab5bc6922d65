#pragma once

#include <cstddef>
#include <filesystem>
#include <memory>
#include <optional>
#include <vector>

#include "study/plan/space.hpp"

namespace barq::scenarios {

/// The most agents, as trials x folds x seeds, and unless pooled x symbols, in one study.
inline constexpr std::size_t max_study_agents = 1'000'000;

/// What a study will train, with all its input read and checked.
struct Design {
  Scenario scenario;  ///< As asked. A plain run's has no `tune` section.
  std::vector<Trial> trials;
  std::vector<std::shared_ptr<const BarSource>> sources;  ///< Each history that a trial uses, once.
  std::size_t folds = 1;
  /// What `auto` stands for when the trials' windows differ: the longest, so that all validate on the same bars.
  std::optional<std::size_t> common_embargo;

  bool searches() const { return !scenario.tune.space.empty(); }
  std::size_t trained_trials() const;
  std::size_t agents() const;
  const Trial& first_trial() const;  ///< That is not skipped.

  /// What is known before training, of the first trial's bars and terms.
  std::vector<Warning> warnings() const;

  /// The bar files and models that it reads.
  std::vector<std::filesystem::path> inputs() const;
};

/// Throws InputError when no trial is valid.
Design design_study(const Scenario& scenario, const Sources& sources = {});

/// The parts that a run of the scenario would use. Throws InputError where the bars are too few.
std::vector<env::Split> planned_splits(const Scenario& scenario, const BarSource& source);

/// The model file of a run folder; any other path stands for itself.
std::filesystem::path model_path(const std::filesystem::path& run);

}  // namespace barq::scenarios
