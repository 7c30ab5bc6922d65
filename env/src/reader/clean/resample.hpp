#pragma once

#include <vector>

#include "barq/env/bars.hpp"
#include "barq/kernels/error.hpp"

namespace barq::env::reader {

/// The start of the period that holds `at`. Days start at midnight, weeks on Monday and quarters in January.
Time period_start(Time at, Duration period);

/// Joins the bars of each period into one. Throws InputError for a period that the bars cannot make.
Bars resample(const Bars& bars, Duration period, std::vector<Warning>& warnings);

}  // namespace barq::env::reader
