#pragma once

#include <iosfwd>

#include "study/result.hpp"

namespace barq::scenarios {

/// The held-out figures beside the baselines', the statistics, and last the verdict, for a terminal.
void print_summary(std::ostream& out, const Result& result);

}  // namespace barq::scenarios
