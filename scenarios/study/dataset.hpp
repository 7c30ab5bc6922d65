#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <vector>

#include "barq/agent/model.hpp"
#include "barq/env/split.hpp"
#include "config/scenario.hpp"

namespace barq::scenarios {

/// The bars that a scenario's `data` names.
struct BarSource {
  std::shared_ptr<const env::Bars> bars;
  std::string name;
  std::vector<env::Action> informed;  ///< On a synthetic market, the informed trader's decision at each bar.
  std::vector<Warning> warnings;
};

BarSource load_source(const Scenario& scenario);

/// Whether load_source() gives the same for both.
bool same_source(const Scenario& one, const Scenario& other);

struct ScaledFeatures {
  env::Scaler scaler;
  env::Features features;
};

/// Bars, how they are seen and how they are split. Trials that agree on these share one.
struct Dataset {
  std::shared_ptr<const BarSource> source;
  env::FeatureSettings features;
  std::vector<env::Split> splits;             ///< One for each fold.
  std::shared_ptr<const agent::Model> start;  ///< The model that training starts from, whose scaler is kept; or null.

  const env::Bars& bars() const { return *source->bars; }

  /// Computed at each call, so that the features of many folds and trials need not be held at once.
  ScaledFeatures scaled(std::size_t fold) const;
  std::size_t feature_bytes() const;

  bool operator==(const Dataset&) const = default;
};

}  // namespace barq::scenarios
