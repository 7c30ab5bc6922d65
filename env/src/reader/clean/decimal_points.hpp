#pragma once

#include "reader/clean/rows.hpp"

namespace barq::env::reader {

/// A spreadsheet that takes '.' for a thousands mark turns 1.056 into 1056. The rows are in time order.
void restore_decimal_points(Rows& rows, Findings& findings);

}  // namespace barq::env::reader
