#pragma once

#include <string>
#include <vector>

#include "barq/agent/forecast.hpp"

namespace barq::agent {

/// One model of the centre of the next move.
struct CentreCandidate {
  std::string name;
  double gain = 0;  ///< Out of fold, over a centre of zero.
  std::vector<ForecastTerm> terms;
  std::vector<double> coefficients;         ///< [terms], fitted on all folds
  std::vector<std::vector<double>> unseen;  ///< [folds][terms], each fitted on the other folds
};

}  // namespace barq::agent
