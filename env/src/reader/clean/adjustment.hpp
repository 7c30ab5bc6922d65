#pragma once

#include "reader/clean/rows.hpp"

namespace barq::env::reader {

/// Scales each bar's prices by its adjusted close over its close, and its volume by the later splits that it shows.
void adjust_prices(Rows& rows);

/// Leaves the prices raw and fills Bars::adjustment. False if most rows lack an adjusted close.
bool note_adjustment(Rows& rows);

}  // namespace barq::env::reader
