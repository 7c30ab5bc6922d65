#pragma once

#include <array>
#include <span>
#include <vector>

#include "barq/kernels/program.hpp"
#include "forecast/regression.hpp"
#include "forecast/sample.hpp"

namespace barq::agent {

/// A sum over each fold's rows.
struct FoldSums {
  std::array<SquareMatrix, forecast_folds> folds;

  /// The sum over the other folds; over all of them for `forecast_folds`.
  SquareMatrix without(std::size_t fold) const;
};

/// The program that term_products() runs.
kernels::Program term_program(const kernels::Device& device);

/// For each two terms, the sum of weight * the one * the other, on the device. `weights` is [rows].
FoldSums term_products(const kernels::Device& device, const ForecastSample& sample, std::span<const ForecastTerm> terms,
                       std::span<const float> weights);

/// Each term's sum of weight * term, on the host.
std::vector<double> term_sums(const ForecastSample& sample, std::span<const ForecastTerm> terms,
                              std::span<const float> weights);

}  // namespace barq::agent
