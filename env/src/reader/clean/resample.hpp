#pragma once

#include <vector>

#include "reader/clean/rows.hpp"

namespace barq::env::reader {

/// Days start at midnight, weeks on Monday and quarters in January, each moved by the offset.
class Periods {
 public:
  /// Throws InputError for a length or an offset that makes no periods.
  Periods(Duration length, std::optional<Duration> offset);

  Duration length() const { return length_; }

  /// Of the period that holds `at`.
  Time start(Time at) const;
  Time end(Time at) const;

 private:
  Duration length_;
  Time offset_ = 0;
};

/// Joins the bars of each period into one. Throws InputError for a period that the bars cannot make.
Bars resample(const Bars& bars, const Periods& periods, std::vector<Warning>& warnings);

/// Joins ticks into rows of bids, with the count of ticks as the volume. Their point must be set.
void join_ticks(Rows& rows, const Periods& periods, std::vector<Warning>& warnings);

}  // namespace barq::env::reader
