#pragma once

#include "barq/env/bars.hpp"

namespace barq::env {

/// Calls `visit` with each array of `bars` that holds values, time first.
template <class AnyBars, class Visit>
void for_each_column(AnyBars& bars, Visit visit) {
  if (!bars.time.empty()) visit(bars.time);
  for (auto* column : {&bars.open, &bars.high, &bars.low, &bars.close, &bars.volume, &bars.spread, &bars.adjustment}) {
    if (!column->empty()) visit(*column);
  }
  for (auto& column : bars.extra) {
    if (!column.values.empty()) visit(column.values);
  }
}

}  // namespace barq::env
