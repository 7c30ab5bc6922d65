#include "reader/clean/inspection.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "reader/text.hpp"

namespace barq::env::reader {
namespace {

constexpr int most_decimals = 8;

/// Seconds from 1969-12-29, a Monday, without Saturdays and Sundays.
Time weekday_seconds(Time at) {
  const int day = weekday(at);
  const std::int64_t weeks = (day_number(at) + 3 - day) / 7;
  return weeks * 5 * seconds_per_day + std::min(day * seconds_per_day + second_of_day(at), 5 * seconds_per_day);
}

void find_long_gaps(const Rows& rows, Findings& findings) {
  const std::vector<Time>& times = rows.bars.time;
  const Time period = bar_period(rows.bars);
  const auto saturdays = std::count_if(times.begin(), times.end(), [](Time at) { return weekday(at) == 5; });
  const bool never_shuts = saturdays * 10 > std::ssize(times);
  // A market that shuts may skip a night and a holiday.
  const Time longest = never_shuts ? std::max<Time>(4 * period, 2 * 3600) : std::max(3 * period, 2 * seconds_per_day);
  for (std::size_t row = 1; row < times.size(); ++row) {
    const Time gap = times[row] - times[row - 1];
    if (gap <= longest || (!never_shuts && weekday_seconds(times[row]) - weekday_seconds(times[row - 1]) <= longest))
      continue;
    findings.add(Fault::long_gap, rows.line[row],
                 [&] { return fmt::format("{} hours after {}", gap / 3600, format_time(times[row - 1])); });
  }
}

void find_suspect_jumps(const Rows& rows, Findings& findings) {
  constexpr std::size_t block_rows = 500;
  const Bars& bars = rows.bars;
  const auto distance = [](double a, double b) { return std::max(a, b) / std::min(a, b) - 1; };
  const auto gap = [&](std::size_t row) { return row == 0 ? 0 : distance(bars.open[row], bars.close[row - 1]); };
  const auto range = [&](std::size_t row) { return distance(bars.high[row], bars.low[row]); };

  std::vector<double> moves;
  for (std::size_t begin = 0; begin < rows.size(); begin += block_rows) {
    const std::size_t end = std::min(begin + block_rows, rows.size());
    moves.clear();
    for (std::size_t row = end - std::min(end, block_rows); row < end; ++row) {
      if (const double move = std::max(gap(row), range(row)); move > 0) moves.push_back(move);
    }
    if (moves.empty()) continue;
    const auto middle = moves.begin() + (std::ssize(moves) - 1) / 2;
    std::nth_element(moves.begin(), middle, moves.end());
    const double usual = *middle;
    for (std::size_t row = begin; row < end; ++row) {
      // Among flat bars the jumps are the only moves, and so the usual one.
      if (gap(row) > std::clamp(10 * usual, 0.01, 3.0)) {
        findings.add(Fault::suspect_jump, rows.line[row], [&] {
          return fmt::format("it opens at {:g} after a close of {:g}", bars.open[row], bars.close[row - 1]);
        });
      } else if (range(row) > std::max(30 * usual, 0.02)) {
        findings.add(Fault::suspect_jump, rows.line[row],
                     [&] { return fmt::format("it ranges from {:g} to {:g}", bars.low[row], bars.high[row]); });
      }
    }
  }
}

void find_missing_extras(const Rows& rows, Findings& findings) {
  const std::vector<Column>& columns = rows.bars.extra;
  for (const Column& column : columns) {
    if (std::all_of(column.values.begin(), column.values.end(), [](double value) { return std::isnan(value); })) {
      throw InputError(
          fmt::format("features.extra names '{}', which holds no numbers: remove it", printable(column.name)));
    }
  }
  for (std::size_t row = 0; !columns.empty() && row < rows.size(); ++row) {
    const auto missing = std::find_if(columns.begin(), columns.end(),
                                      [&](const Column& column) { return std::isnan(column.values[row]); });
    if (missing != columns.end())
      findings.add(Fault::missing_extra, rows.line[row], [&] { return printable(missing->name); });
  }
}

/// The fewest decimals that hold every price in `range`, allowing for the noise of a printed double.
int decimals_needed(const Bars& bars, Range range) {
  int decimals = 0;
  double scale = 1;
  for (const auto* column : {&bars.open, &bars.high, &bars.low, &bars.close}) {
    for (std::size_t bar = range.begin; bar < range.end; ++bar) {
      const auto on_grid = [&] {
        const double steps = (*column)[bar] * scale;
        return std::abs(steps - std::rint(steps)) <= 1e-13 * steps;
      };
      for (; decimals < most_decimals && !on_grid(); scale *= 10) ++decimals;
    }
  }
  return decimals;
}

}  // namespace

void inspect_rows(const Rows& rows, Findings& findings) {
  find_missing_extras(rows, findings);
  find_long_gaps(rows, findings);
  find_suspect_jumps(rows, findings);
}

double detect_point(const Bars& bars, int padded_decimals, std::vector<Warning>& warnings) {
  constexpr std::size_t enough_bars = 100;  // 400 prices do not all end in 0 by chance
  constexpr int metatrader_decimals = 5;
  const std::size_t first = std::min(bars.size(), enough_bars);
  const int needed = decimals_needed(bars, {0, first});
  if (bars.spread.empty()) return 1 / std::pow(10.0, needed);

  // A spread counts points of the broker's format, which shows trailing zeros too.
  const int shown = padded_decimals;
  const bool padding_counts = shown <= metatrader_decimals || (shown <= most_decimals && bars.size() < enough_bars);
  const int decimals = padding_counts ? std::max(needed, shown) : needed;
  const int overall = std::max(needed, decimals_needed(bars, {first, bars.size()}));
  const double point = 1 / std::pow(10.0, decimals);  // MinGW's negative powers are inexact
  if ((overall != decimals && bars.size() >= enough_bars) || decimals == most_decimals) {
    warnings.push_back(
        {"point_uncertain",
         fmt::format("the prices' decimals leave the point in doubt; the spread column is taken to count "
                     "steps of {:.{}f}. Set market.point if that is wrong",
                     point, decimals)});
  }
  return point;
}

void check_open_and_close(const Bars& bars, std::vector<Warning>& warnings) {
  double swapped = 0;
  double straight = 0;
  for (std::size_t bar = 1; bar < bars.size(); ++bar) {
    const double as_read = std::abs(bars.open[bar] - bars.close[bar - 1]);
    const double other_way = std::abs(bars.close[bar] - bars.open[bar - 1]);
    swapped += other_way < as_read ? 1 : 0;
    straight += as_read < other_way ? 1 : 0;
  }
  if (swapped < 2 * straight || swapped - straight <= 2 * std::sqrt(swapped + straight)) return;
  warnings.push_back({"swapped_open_close",
                      fmt::format("open and close look swapped: on {} of {} bars it is the close that follows on from "
                                  "the bar before. If so, name the right columns in data.columns",
                                  swapped, bars.size())});
}

bool is_range_not_spread(const Bars& bars) {
  const std::size_t rows = std::min<std::size_t>(bars.spread.size(), 100);
  const auto follows = [&](const std::vector<double>& one, const std::vector<double>& other) {
    std::set<double> values;  // a fixed spread may equal a fixed range by chance
    std::size_t misses = 0;
    for (std::size_t row = 0; row < rows; ++row) {
      const double distance = std::abs(one[row] - other[row]);
      if (distance == 0 && bars.spread[row] == 0) continue;
      const double decimals = std::log10(std::abs(bars.spread[row]) / distance);  // it may count points
      if (std::abs(decimals - std::round(decimals)) < 1e-3) {
        values.insert(bars.spread[row]);
      } else {
        ++misses;
      }
    }
    return values.size() >= 3 && misses * 10 < rows;
  };
  return follows(bars.high, bars.low) || follows(bars.close, bars.open);
}

void check_spread(const Bars& bars, std::vector<Warning>& warnings) {
  if (bars.spread.empty()) return;
  const auto zeros = static_cast<std::size_t>(std::count(bars.spread.begin(), bars.spread.end(), 0.0));
  if (zeros * 10 >= bars.size()) {
    warnings.push_back(
        {"zero_spread", fmt::format("the spread column is 0 on {} of {} bars ({}%), so it understates the "
                                    "cost of trading. Set market.min_spread to your broker's usual spread",
                                    zeros, bars.size(), (zeros * 100 + bars.size() / 2) / bars.size())});
  }
  const double widest = *std::max_element(bars.spread.begin(), bars.spread.end());
  if (widest > 0 && widest < 1) {
    warnings.push_back({"spread_not_in_points",
                        fmt::format("the spread column never exceeds {:g}, so it may hold price distances rather than "
                                    "points. If so, set market.point to 1",
                                    widest)});
  }
}

}  // namespace barq::env::reader
