#include "reader/clean/resample.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace barq::env::reader {

namespace {

/// `own` is the length of each of `bars`.
Bars join_periods(const Bars& bars, Time own, const Periods& periods, std::vector<Warning>& warnings) {
  Bars result{.point = bars.point, .dropped = bars.dropped, .dropped_low = bars.dropped_low, .clock = bars.clock};
  for (const Column& column : bars.extra) result.extra.push_back({column.name, {}});
  for (std::size_t first = 0; first < bars.size();) {
    const Time start = periods.start(bars.time[first]);
    const Time next = periods.end(start);
    double high = bars.high[first];
    double low = bars.low[first];
    double volume = 0;
    std::size_t end = first;
    for (; end < bars.size() && bars.time[end] < next; ++end) {
      high = std::max(high, bars.high[end]);
      low = std::min(low, bars.low[end]);
      if (!bars.volume.empty()) volume += bars.volume[end];
    }
    result.time.push_back(start);
    result.open.push_back(bars.open[first]);
    result.high.push_back(high);
    result.low.push_back(low);
    result.close.push_back(bars.close[end - 1]);
    if (!bars.volume.empty()) result.volume.push_back(volume);
    if (!bars.spread.empty()) result.spread.push_back(bars.spread[first]);  // orders fill at the open
    if (!bars.adjustment.empty()) result.adjustment.push_back(bars.adjustment[end - 1]);
    for (std::size_t at = 0; at < bars.extra.size(); ++at)
      result.extra[at].values.push_back(bars.extra[at].values[end - 1]);
    if (end == bars.size() && bars.time.back() + own < next) {
      warnings.push_back(
          {"partial_last_bar", fmt::format("the last resampled bar, at {}, may be unfinished: its rows stop at {}",
                                           format_time(start), format_time(bars.time.back()))});
    }
    first = end;
  }
  return result;
}

/// A week that opens on Sunday evening leaves those hours as a day of their own, or in the week before.
void check_sunday_opening(const Bars& bars, const Periods& periods, std::vector<Warning>& warnings) {
  for (std::size_t bar = 0; bar + 1 < bars.size(); ++bar) {
    const Time at = bars.time[bar];
    const bool after_weekend = bar == 0 || at - bars.time[bar - 1] > seconds_per_day;
    if (weekday(at) != 6 || second_of_day(at) < 16 * 3600 || !after_weekend) continue;
    const bool weekends_shut = std::none_of(bars.time.begin(), bars.time.end(), [](Time other) {
      return weekday(other) == 5 && second_of_day(other) >= 12 * 3600;
    });
    if (!weekends_shut || bars.size() <= bars.index_at(periods.end(at)) || periods.end(at) - at > 8 * 3600) return;
    warnings.push_back({"split_session",
                        fmt::format("the market opens on Sunday evening, as at {}, and data.resample cuts those hours "
                                    "from their Monday. For days that start at 17:00 in New York, set "
                                    "data.to_time_zone: America/New_York+7",
                                    format_time(at))});
    return;
  }
}

}  // namespace

Periods::Periods(Duration length, std::optional<Duration> offset) : length_(length) {
  if (length.months < 0 || length.seconds < 0 || (length.months == 0) == (length.seconds == 0)) {
    throw InputError("data.resample must be one length above 0, such as 15min, 4h, 1d or 1mo");
  }
  if (offset && offset->months != 0) throw InputError("data.resample_offset cannot count months: give days or less");
  if (offset) offset_ = offset->seconds;
}

Time Periods::start(Time at) const {
  if (length_.months != 0) {
    const Date day = date_of(at - offset_);
    const int month = (day.year * 12 + day.month - 1) / length_.months * length_.months;
    return make_time({month / 12, month % 12 + 1, 1}) + offset_;
  }
  constexpr Time a_monday = 4 * seconds_per_day;
  const Time origin = offset_ + (length_.seconds % (7 * seconds_per_day) == 0 ? a_monday : 0);
  const Time into = (at - origin) % length_.seconds;
  return at - (into < 0 ? into + length_.seconds : into);
}

Time Periods::end(Time at) const { return advance(start(at) - offset_, length_) + offset_; }

Bars resample(const Bars& bars, const Periods& periods, std::vector<Warning>& warnings) {
  // A bar that reached into the next period would bring that period's prices into this one.
  const Time own = bar_period(bars);
  const Time length = periods.length().months != 0 ? seconds_per_day : periods.length().seconds;
  if (own > 0 && length % own != 0) {
    throw InputError(fmt::format("data.resample is {}, which bars of {} do not fill evenly: choose a multiple of that",
                                 format_duration(periods.length()), format_duration({.seconds = own})));
  }
  if (own < seconds_per_day && length >= seconds_per_day) check_sunday_opening(bars, periods, warnings);
  return join_periods(bars, own, periods, warnings);
}

void join_ticks(Rows& rows, const Periods& periods, std::vector<Warning>& warnings) {
  Bars& ticks = rows.bars;
  ticks.volume.assign(rows.size(), 1);
  for (std::size_t row = 0; row < ticks.spread.size(); ++row)
    ticks.spread[row] = std::round((ticks.spread[row] - ticks.close[row]) / ticks.point);
  Rows joined{join_periods(ticks, 1, periods, warnings)};
  for (const Time start : joined.bars.time) joined.line.push_back(rows.line[ticks.index_at(start)]);
  rows = std::move(joined);
}

}  // namespace barq::env::reader
