#pragma once

#include "reader/clean/rows.hpp"

/// Looks at clean rows and changes nothing.
namespace barq::env::reader {

/// Long gaps, suspect jumps and missing values of extra columns. Throws InputError for an extra column without numbers.
void inspect_rows(const Rows& rows, Findings& findings);

/// The price step. Only the first 100 bars are asked, so that held-out prices cannot change a cost in training.
double detect_point(const Bars& bars, int padded_decimals, std::vector<Warning>& warnings);

/// Warns if each close, rather than each open, follows on from the bar before.
void check_open_and_close(const Bars& bars, std::vector<Warning>& warnings);

/// Whether the spread column is only each bar's range or body.
bool is_range_not_spread(const Bars& bars);

void check_spread(const Bars& bars, std::vector<Warning>& warnings);

}  // namespace barq::env::reader
