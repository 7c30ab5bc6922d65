#pragma once

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <sstream>

#include "barq/env/features.hpp"
#include "barq/env/reader.hpp"

/// Aborts unless the bars are valid, their features are finite, and they read back as written.
inline void require_valid_bars(const barq::env::Bars& bars, bool adjusted) {
  using namespace barq::env;
  validate(bars);
  const Features features = compute_features(bars, {.set = feature_groups(), .volatility_scaled = {"macd"}});
  if (!std::all_of(features.values.begin(), features.values.end(), [](float value) { return std::isfinite(value); }))
    std::abort();

  std::ostringstream out;
  write_bars(out, bars);
  try {
    const BarFile again = parse_bars(out.str(), {.decimal = '.'});
    const bool moved = std::any_of(again.warnings.begin(), again.warnings.end(),
                                   [](const barq::Warning& warning) { return warning.code == "close_times"; });
    if (again.read.rows != bars.size() || (!moved && again.read.first_time != bars.time.front()) ||
        again.read.last_close != bars.close.back())
      std::abort();
  } catch (const barq::InputError&) {
    // Adjusting can carry prices beyond the range that the reader takes.
    if (!adjusted) throw;
  }
}
