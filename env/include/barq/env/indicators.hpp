#pragma once

#include <cstddef>
#include <vector>

#include "barq/env/bars.hpp"

namespace barq::env {

/// Earlier bars that one value of average_true_range reads.
inline constexpr std::size_t atr_warm_up = 256;

/// Wilder's average of the true range over 14 bars, as a price distance, at each bar's close. Before `atr_warm_up`
/// it averages the bars that there are.
std::vector<double> average_true_range(const Bars& bars);

}  // namespace barq::env
