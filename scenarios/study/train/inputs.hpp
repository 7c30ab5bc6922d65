#pragma once

#include <cstddef>
#include <deque>
#include <span>
#include <utility>
#include <vector>

#include "study/train/job.hpp"

// What agents read: in training, and later through their model.
namespace barq::scenarios {

/// A dataset and a fold. Jobs that agree on it read the same features.
using FoldOfData = std::pair<const Dataset*, std::size_t>;

struct ScaledFeatures {
  env::Scaler scaler;
  env::Features features;
};

/// Computed at each call, so that the features of many folds and trials need not be held at once.
ScaledFeatures scaled_features(const Dataset& data, std::size_t fold);
std::size_t feature_bytes(const Dataset& data);

/// The features that a trained model reads of these bars.
env::Features features_for(const agent::Model& model, const env::Bars& bars);

/// What a population is built from: its jobs' agents, and the features of each fold that they use.
class PopulationInputs {
 public:
  explicit PopulationInputs(std::span<const Job> jobs);
  PopulationInputs(const PopulationInputs&) = delete;
  PopulationInputs& operator=(const PopulationInputs&) = delete;

  std::vector<agent::History> histories;
  std::vector<agent::AgentSpec> specs;

 private:
  std::deque<env::Features> features_;
};

}  // namespace barq::scenarios
