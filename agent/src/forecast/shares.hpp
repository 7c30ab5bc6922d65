#pragma once

#include <vector>

#include "forecast/regression.hpp"
#include "forecast/sample.hpp"

namespace barq::agent {

/// Splits the square of the forecast's mean among the features: by each term's product with the mean, a pair's in
/// halves, and the encoder's by how far its output moves without each feature. `products` is of the forecast's terms.
std::vector<ForecastFindings::Share> feature_shares(const kernels::Device& device, const ForecastSample& sample,
                                                    const Forecast& forecast, const SquareMatrix& products);

}  // namespace barq::agent
