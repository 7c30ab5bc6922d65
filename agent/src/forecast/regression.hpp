#pragma once

#include <cstddef>
#include <span>
#include <vector>

// Shrunken regressions from their sums, in double precision.
namespace barq::agent {

struct SquareMatrix {
  explicit SquareMatrix(std::size_t rows = 0) : size(rows), values(rows * rows) {}

  double& at(std::size_t row, std::size_t column) { return values[row * size + column]; }
  double at(std::size_t row, std::size_t column) const { return values[row * size + column]; }
  std::vector<double> times(std::span<const double> vector) const;

  std::size_t size;
  std::vector<double> values;
};

/// A log likelihood near coefficients b of 0: b . score - b . information b / 2.
struct Evidence {
  SquareMatrix information;
  std::vector<double> score;

  double gain(std::span<const double> coefficients) const;
  /// Of these terms alone, in this order.
  Evidence of_terms(std::span<const std::size_t> terms) const;
};

/// The posterior mean when each coefficient is normal about 0, with a deviation of `spread` standard errors.
std::vector<double> fit_ridge(const Evidence& evidence, double spread);

/// The log of how much likelier a score of `z` standard errors is with an effect than without.
double log_bayes_factor(double z);

/// The posterior mean when a few terms have an effect and the others none, by the sum of single effects of Wang,
/// Sarkar, Carbonetto and Stephens (2020). `odds` are each term's prior odds of being the first effect.
std::vector<double> fit_sparse(const Evidence& evidence, std::span<const double> odds);

/// exp(logs), scaled to sum to 1.
std::vector<double> normalised_weights(std::vector<double> logs);

}  // namespace barq::agent
