#pragma once

#include <array>
#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include "barq/agent/model.hpp"
#include "barq/agent/support.hpp"
#include "barq/nn/network.hpp"

namespace barq::agent {

/// An action for each bar of a range.
struct Decisions {
  std::vector<env::Action> policy;              ///< From the seeds' average.
  std::vector<std::vector<env::Action>> seeds;  ///< Each seed trading alone.
};

/// What the agent knows at a bar's close beside the window.
struct Situation {
  std::size_t bar = 0;
  env::Action position = env::Action::flat;
  float open_profit = 0;  ///< As the market gives it. Only a model that was trained with stops reads it.
};

struct Outlook {
  env::Action action = env::Action::flat;
  std::array<std::vector<float>, 3> probabilities;  ///< The seeds' average for each env::Action, over the atoms.
};

/// A model applied to one history, in fp32. To use another choice rule, change the model's.
class Policy {
 public:
  /// The features are scaled with the model's scaler. What `history` points at must outlive the policy.
  Policy(const kernels::Device& device, Model model, History history);
  Policy(Policy&&) noexcept;
  Policy& operator=(Policy&&) noexcept;
  ~Policy();

  const Model& model() const;

  /// Trades through `range` from flat. `market` is over the same bars.
  Decisions decide(const env::Market& market, env::Range range) const;

  /// The action is the one that decide() takes in that situation.
  std::vector<Outlook> outlooks(std::span<const Situation> situations) const;

  /// The situation at each bar of `range` under these decisions.
  std::vector<Situation> situations(const env::Market& market, env::Range range,
                                    std::span<const env::Action> decisions) const;

  /// Compares the distributions at up to 2,000 evenly spaced bars with what these decisions then earned.
  Calibration calibration(const env::Market& market, env::Range range, std::span<const env::Action> decisions) const;

  /// For each of forecast_levels, the share of the moves in `range` that lay below the forecast's quantile. Empty for a
  /// model without a forecast, and where no move ends within the range.
  std::vector<double> forecast_coverage(env::Range range) const;

  /// The first seed's attention at these bars, or that of the forecast's first encoder. Empty where there is none.
  nn::AttentionWeights attention(std::span<const std::size_t> bars) const;

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace barq::agent
