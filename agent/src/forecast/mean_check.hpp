#pragma once

#include <span>
#include <vector>

#include "forecast/noise.hpp"

// The centre of a heavy-tailed distribution is found with far less noise than its mean, but only the mean pays a cost.
// What parts the two is the remainder of each move that the centre's score did not take up.
namespace barq::agent {

struct MeanCheck {
  double mean_over_centre = 1;
  /// What to add to the scaled centre, where features foretell a skew. Both are empty when none clearly does.
  std::vector<ForecastTerm> skew_terms;
  std::vector<double> skew;
};

/// `unseen_centre` is each row's centre from models that were not fitted on it.
MeanCheck check_mean(const kernels::Device& device, const ForecastSample& sample, const Noise& noise,
                     std::span<const float> unseen_centre);

}  // namespace barq::agent
