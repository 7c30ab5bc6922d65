#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "barq/env/time.hpp"

namespace barq::env {

/// The bars from `begin` up to, but without, `end`.
struct Range {
  std::size_t begin = 0;
  std::size_t end = 0;

  std::size_t size() const { return end - begin; }
  bool empty() const { return end == begin; }
  bool operator==(const Range&) const = default;
};

/// A further numeric column of a bar file. A missing value is NaN.
struct Column {
  std::string name;
  std::vector<double> values;
};

/// Bid prices in strictly rising time order, one array per column. Prices are finite and above 0, and open and close
/// lie between low and high.
struct Bars {
  std::vector<Time> time;  ///< when the bar opens
  std::vector<double> open;
  std::vector<double> high;
  std::vector<double> low;
  std::vector<double> close;
  std::vector<double> volume;  ///< empty when the source has none
  std::vector<double> spread;  ///< in points; empty when the source has none
  std::vector<Column> extra;
  double point = 0;  ///< the price step, from the prices' decimals: 0.00001 for 1.13980
  /// The adjusted close over the close, where the source has one and the prices were left raw; else empty.
  std::vector<double> adjustment;
  std::vector<Time> dropped;        ///< the times, in order, of rows left out for an impossible price
  std::vector<double> dropped_low;  ///< the low of each of those rows; empty when the source does not say
  Clock clock;

  std::size_t size() const { return time.size(); }
  bool empty() const { return time.empty(); }

  /// The extra column of that name, or null.
  const Column* find(std::string_view name) const;

  /// The first bar at or after `at`; size() when there is none.
  std::size_t index_at(Time at) const;

  Bars slice(Range range) const;
};

/// The commonest distance between neighbouring bars, in seconds; 0 for fewer than two bars.
Time bar_period(const Bars& bars);

/// Throws InputError, naming the bar, unless `bars` keeps the promises above. For bars that no reader made.
void validate(const Bars& bars);

}  // namespace barq::env
