#pragma once

#include "reader/clean/rows.hpp"

namespace barq::env::reader {

/// Drops and repairs rows in time order until they keep the promises of Bars. No row is changed by a later one.
/// Throws InputError for faults so common that the columns or the times must be wrong.
void clean(Rows& rows, Findings& findings);

/// Scales each bar by its adjusted close over its close.
void adjust_prices(Rows& rows);

}  // namespace barq::env::reader
