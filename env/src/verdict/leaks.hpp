#pragma once

#include <optional>
#include <string>
#include <vector>

#include "barq/env/bars.hpp"
#include "barq/kernels/error.hpp"

namespace barq::env {

/// `suspect_leak`, if the column foretells the prices of `range` too well.
std::optional<Warning> find_leak(const Bars& bars, const Column& column, Range range);

/// Adds find_leak() of each extra column, over all bars.
void check_for_leaks(const Bars& bars, std::vector<Warning>& warnings);

}  // namespace barq::env
