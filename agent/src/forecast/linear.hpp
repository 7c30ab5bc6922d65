#pragma once

#include <vector>

#include "forecast/candidate.hpp"
#include "forecast/noise.hpp"

namespace barq::agent {

/// The constant and each feature that a regression may take alone, with prior chances that sum to 1.
struct SingleTerms {
  explicit SingleTerms(const ForecastSample& sample);

  std::vector<ForecastTerm> terms;
  std::vector<double> chances;
};

/// Ridges and sparse regressions at several penalties, on the features alone and with their pairs.
std::vector<CentreCandidate> linear_candidates(const kernels::Device& device, const ForecastSample& sample,
                                               const MoveEvidence& evidence);

}  // namespace barq::agent
