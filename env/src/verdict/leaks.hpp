#pragma once

#include <vector>

#include "barq/env/bars.hpp"
#include "barq/kernels/error.hpp"

namespace barq::env {

/// Adds `suspect_leak` for each extra column that foretells prices too well.
void check_for_leaks(const Bars& bars, std::vector<Warning>& warnings);

}  // namespace barq::env
