#include "reader/clean/periods.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

namespace barq::env::reader {
namespace {

/// Clock changes and the lengths of months make long steps uneven.
bool is_about(Time step, Time period) {
  return step == period || (period > seconds_per_day / 2 && std::abs(step - period) * 8 <= period);
}

/// The shortest step that is the commonest one or comes four times in a row.
Time finest_period(const Bars& bars) {
  Time finest = bar_period(bars);
  std::size_t run = 0;
  for (std::size_t bar = 2; bar < bars.size(); ++bar) {
    const Time step = bars.time[bar] - bars.time[bar - 1];
    run = step == bars.time[bar - 1] - bars.time[bar - 2] ? run + 1 : 0;
    if (run >= 3) finest = std::min(finest, step);
  }
  return finest;
}

/// The period of the bars in `range`, if it is too even to be gaps among bars of `finest`; else 0.
Time longer_period(const Bars& bars, Range range, Time finest) {
  constexpr std::size_t fewest_steps = 4;
  if (range.size() <= fewest_steps) return 0;
  std::vector<Time> steps;
  for (std::size_t bar = range.begin + 1; bar < range.end; ++bar) steps.push_back(bars.time[bar] - bars.time[bar - 1]);
  const auto middle = steps.begin() + (std::ssize(steps) - 1) / 2;
  std::nth_element(steps.begin(), middle, steps.end());
  const Time period = *middle;
  const auto even = std::count_if(steps.begin(), steps.end(), [&](Time step) { return is_about(step, period); });
  // By chance, gaps repeat one length about once in period / finest times.
  const double bits = static_cast<double>(even) * std::log2(static_cast<double>(period) / static_cast<double>(finest));
  return even * 5 >= std::ssize(steps) * 3 && bits >= 18 ? period : 0;
}

}  // namespace

void check_one_period(const Bars& bars, std::vector<Warning>& warnings) {
  const Time finest = finest_period(bars);
  for (std::size_t first = 0, end = 0; first < bars.size(); first = end) {
    for (end = first + 1; end < bars.size() && bars.time[end] - bars.time[end - 1] >= 2 * finest;) ++end;
    const Time period = longer_period(bars, {first, end}, finest);
    if (period == 0) continue;
    const bool longer_first = first == 0;
    const bool after_gap = !is_about(bars.time[first + 1] - bars.time[first], period);
    warnings.push_back(
        {"mixed_period",
         fmt::format("the bars change from {} to {} at {}. Keep one period with data.from or data.to, or join the "
                     "shorter bars with data.resample",
                     format_duration({.seconds = longer_first ? period : finest}),
                     format_duration({.seconds = longer_first ? finest : period}),
                     format_time(bars.time[longer_first ? end - 1 : first + (after_gap ? 1 : 0)]))});
    return;
  }
}

void check_calendar(const Bars& bars, std::vector<Warning>& warnings) {
  const int year = date_of(bars.time.front()).year;
  if (year < 2400) return;
  warnings.push_back(
      {"other_calendar", fmt::format("the bars start in the year {}. If that is the Buddhist calendar, take "
                                     "543 from each year, or weekdays and leap days will be wrong",
                                     year)});
}

void find_stray_last_row(const Rows& rows, Findings& findings) {
  const std::vector<Time>& times = rows.bars.time;
  if (times.size() < 5) return;
  const std::size_t last = times.size() - 1;
  Time shortest = times[1] - times[0];
  Time grid = 3600;  // a clock change moves any bar by an hour
  for (std::size_t row = 1; row < last; ++row) {
    const Time step = times[row] - times[row - 1];
    shortest = std::min(shortest, step);
    if (step != grid) grid = std::gcd(grid, step);
  }
  const Time step = times[last] - times[last - 1];
  if (step * 5 >= shortest * 4 && step % grid == 0) return;
  findings.add(Fault::stray_last_row, rows.line[last], [&] { return "the last row, at " + format_time(times[last]); });
}

}  // namespace barq::env::reader
