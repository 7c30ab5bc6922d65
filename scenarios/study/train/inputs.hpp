#pragma once

#include <cstddef>
#include <deque>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <tuple>
#include <vector>

#include "study/train/job.hpp"

// What agents read: in training, and later through their model.
namespace barq::scenarios {

/// A dataset, a fold and perhaps a symbol and a forecast. Jobs that agree on it read the same features.
using InputKey = std::tuple<const Dataset*, std::size_t, std::optional<std::size_t>, std::string>;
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

/// What an agent reads of one symbol, a row for each bar.
struct AgentInput {
  env::Features features;
  std::vector<float> expected_moves;  ///< With a forecast.
};

/// The scaled features themselves, for an agent without a forecast.
std::vector<AgentInput> plain_inputs(const Job& job);

/// Zeros, which are enough to learn what memory an agent needs.
AgentInput blank_input(std::size_t bars, std::size_t features);
std::vector<AgentInput> blank_inputs(const Job& job);

/// What a population is built from: its jobs' agents, and the features of each fold and symbol that they use.
class PopulationInputs {
 public:
  /// `inputs_of` gives those of a job's symbols().
  PopulationInputs(std::span<const Job> jobs, const std::function<std::vector<AgentInput>(const Job&)>& inputs_of);
  PopulationInputs(const PopulationInputs&) = delete;
  PopulationInputs& operator=(const PopulationInputs&) = delete;

  std::vector<agent::History> histories;  ///< In the order of their first use.
  std::vector<agent::AgentSpec> specs;

 private:
  std::deque<AgentInput> inputs_;
};

}  // namespace barq::scenarios
