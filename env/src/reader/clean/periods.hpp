#pragma once

#include "reader/clean/rows.hpp"

/// Looks at the steps between times, and changes nothing.
namespace barq::env::reader {

/// Warns of a stretch of bars that are longer than the rest.
void check_one_period(const Bars& bars, std::vector<Warning>& warnings);

/// Warns of years that must be another calendar's.
void check_calendar(const Bars& bars, std::vector<Warning>& warnings);

/// Finds a live quote after the last bar.
void find_stray_last_row(const Rows& rows, Findings& findings);

}  // namespace barq::env::reader
