#pragma once

#include <cstddef>
#include <deque>
#include <optional>
#include <span>
#include <tuple>
#include <vector>

#include "study/train/job.hpp"

// What agents read: in training, and later through their model.
namespace barq::scenarios {

/// A dataset, a fold and perhaps a symbol. Jobs that agree on it read the same features.
using InputKey = std::tuple<const Dataset*, std::size_t, std::optional<std::size_t>>;
InputKey input_key(const Job& job);

struct ScaledFeatures {
  env::Scaler scaler;                   ///< One for all symbols, so that it serves unseen ones too.
  std::vector<env::Features> features;  ///< For each of the job's symbols().
};

/// Computed at each call, so that the features of many folds and trials need not be held at once.
ScaledFeatures scaled_features(const Job& job);
std::size_t feature_bytes(const Job& job);

/// The market's bars with its cost as a column, for features that hold env::cost_column.
env::Bars with_cost(const env::Market& market);

/// The features that a trained model reads of these bars, or of this market's.
env::Features features_for(const agent::Model& model, const env::Bars& bars);
env::Features features_for(const agent::Model& model, const env::Market& market);

/// What a population is built from: its jobs' agents, and the features of each fold and symbol that they use.
class PopulationInputs {
 public:
  explicit PopulationInputs(std::span<const Job> jobs);
  PopulationInputs(const PopulationInputs&) = delete;
  PopulationInputs& operator=(const PopulationInputs&) = delete;

  std::vector<agent::History> histories;  ///< In the order of their first use.
  std::vector<agent::AgentSpec> specs;

 private:
  std::deque<env::Features> features_;
};

}  // namespace barq::scenarios
