#pragma once

#include <span>
#include <vector>

#include "forecast/sample.hpp"

namespace barq::agent {

/// The scale of each move, foreseen from its bar's features: a Student t about 0.
struct ScaleModel {
  std::vector<ForecastTerm> terms;
  std::vector<double> log_scale;  ///< A coefficient for each term.
  double degrees = 0;
};

/// What each move says of its centre f. Its log likelihood is about f * score - f * f * information / 2.
struct MoveEvidence {
  std::vector<float> score;
  std::vector<float> information;
  /// How many times the sources repeat each other's evidence; 1 for one source. Both series are divided by it.
  double repeats = 1;
};

struct Noise {
  ScaleModel model;
  std::vector<float> scale;  ///< The model's, for each row.
  MoveEvidence evidence;
};

/// Quiet bars count more, and outliers less.
Noise fit_noise(const ForecastSample& sample);

/// The scale of any other series of the sample's rows, by a t with these degrees of freedom.
std::vector<float> fitted_scale(const ForecastSample& sample, std::span<const float> values, double degrees);

}  // namespace barq::agent
