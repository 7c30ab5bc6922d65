#include "reader/clean/resample.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace barq::env::reader {

Time period_start(Time at, Duration period) {
  if (period.months < 0 || period.seconds < 0 || (period.months == 0) == (period.seconds == 0)) {
    throw InputError("data.resample must be one length above 0, such as 15min, 4h, 1d or 1mo");
  }
  if (period.months != 0) {
    const Date day = date_of(at);
    const int month = (day.year * 12 + day.month - 1) / period.months * period.months;
    return make_time({month / 12, month % 12 + 1, 1});
  }
  constexpr Time a_monday = 4 * seconds_per_day;
  const Time origin = period.seconds % (7 * seconds_per_day) == 0 ? a_monday : 0;
  const Time into = (at - origin) % period.seconds;
  return at - (into < 0 ? into + period.seconds : into);
}

Bars resample(const Bars& bars, Duration period, std::vector<Warning>& warnings) {
  // A bar that reached into the next period would bring that period's prices into this one.
  const Time own = bar_period(bars);
  if (own > 0 && (period.months != 0 ? seconds_per_day : period.seconds) % own != 0) {
    throw InputError(fmt::format("data.resample is {}, which bars of {} do not fill evenly: choose a multiple of that",
                                 format_duration(period), format_duration({.seconds = own})));
  }
  Bars result{.point = bars.point, .clock = bars.clock};
  for (const Column& column : bars.extra) result.extra.push_back({column.name, {}});
  for (std::size_t first = 0; first < bars.size();) {
    const Time start = period_start(bars.time[first], period);
    const Time next = advance(start, period);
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

}  // namespace barq::env::reader
