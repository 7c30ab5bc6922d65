#pragma once

#include <cstddef>
#include <filesystem>
#include <memory>
#include <optional>
#include <vector>

#include "study/plan/space.hpp"

namespace barq::scenarios {

/// The most agents, as trials x folds x seeds, in one study.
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
  /// The trials that count against the verdict: this study's and the earlier ones.
  std::size_t tries() const { return trained_trials() + scenario.verdict.prior_trials; }

  /// The bar files and models that it reads.
  std::vector<std::filesystem::path> inputs() const;
};

/// Throws InputError when no trial is valid.
Design design_study(const Scenario& scenario, const Sources& sources = {});

/// The model file of a run folder; any other path stands for itself.
std::filesystem::path model_path(const std::filesystem::path& run);

}  // namespace barq::scenarios
