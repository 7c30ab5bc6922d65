#pragma once

#include <span>
#include <vector>

namespace barq::env {

/// The values' ranks, with a mean of 0 and a sum of squares of 1; all 0 where the values are equal. The inner product
/// of two such is their rank correlation.
std::vector<double> unit_ranks(std::span<const double> values);

}  // namespace barq::env
