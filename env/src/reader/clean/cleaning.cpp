#include "reader/clean/cleaning.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "reader/clean/decimal_points.hpp"
#include "reader/clean/duplicates.hpp"

namespace barq::env::reader {
namespace {

constexpr double largest_quantity = 1e30;

void note_dropped(Bars& bars, std::size_t row) {
  const auto at = std::upper_bound(bars.dropped.begin(), bars.dropped.end(), bars.time[row]) - bars.dropped.begin();
  bars.dropped.insert(bars.dropped.begin() + at, bars.time[row]);
  bars.dropped_low.insert(bars.dropped_low.begin() + at, bars.low[row]);
}

/// A dropped row leaves no hole if another row has its time.
void forget_replaced_rows(Bars& bars) {
  std::size_t next = 0;
  for (std::size_t row = 0; row < bars.dropped.size(); ++row) {
    if (std::binary_search(bars.time.begin(), bars.time.end(), bars.dropped[row])) continue;
    bars.dropped[next] = bars.dropped[row];
    bars.dropped_low[next++] = bars.dropped_low[row];
  }
  bars.dropped.resize(next);
  bars.dropped_low.resize(next);
}

/// Some sources fill the hours when the market is shut with copies of the last price.
void drop_weekend_filler(Rows& rows, Findings& findings) {
  const Bars& bars = rows.bars;
  constexpr Time friday_evening = 4 * seconds_per_day + 20 * 3600;
  const bool has_volume = std::any_of(bars.volume.begin(), bars.volume.end(), [](double traded) { return traded > 0; });
  const auto dead = [&](std::size_t row) {
    const double price = bars.close[row];
    return bars.open[row] == price && bars.high[row] == price && bars.low[row] == price &&
           (has_volume ? bars.volume[row] == 0 : row > 0 && bars.close[row - 1] == price);
  };
  std::ptrdiff_t lead_of_live_saturdays = 0;
  std::ptrdiff_t lead_of_moving_weekdays = 0;
  for (std::size_t row = 0; row < rows.size(); ++row) {
    const int day = weekday(bars.time[row]);
    if (day == 5) lead_of_live_saturdays += dead(row) ? -1 : 1;
    if (day < 5) lead_of_moving_weekdays += bars.high[row] > bars.low[row] ? 1 : -1;
  }
  // In a market that trades on Saturdays a flat bar is a quiet one. Without volumes, only the contrast tells.
  if (lead_of_live_saturdays > 0 || (!has_volume && (lead_of_live_saturdays == 0 || lead_of_moving_weekdays <= 0)))
    return;
  rows.keep_if([&](std::size_t row) {
    if (!dead(row) || weekday(bars.time[row]) * seconds_per_day + second_of_day(bars.time[row]) < friday_evening)
      return true;
    findings.add(Fault::weekend_filler, rows.line[row]);
    return false;
  });
}

std::string spell_prices(const Bars& bars, std::size_t row) {
  return fmt::format("open {}, high {}, low {}, close {}", bars.open[row], bars.high[row], bars.low[row],
                     bars.close[row]);
}

/// A price that lost digits. To widen the range for it would make up a crash.
void drop_stray_prices(Rows& rows, Findings& findings) {
  Bars& bars = rows.bars;
  rows.keep_if([&](std::size_t row) {
    const auto [least, most] = std::minmax({bars.open[row], bars.high[row], bars.low[row], bars.close[row]});
    if ((least == bars.low[row] && most == bars.high[row]) || most < 5 * least) return true;
    findings.add(Fault::stray_price, rows.line[row], [&] { return spell_prices(bars, row); });
    note_dropped(bars, row);
    return false;
  });
  if (findings.count(Fault::stray_price) > rows.size()) {
    throw InputError(fmt::format("most rows are not bars: {}. Name the right columns in data.columns",
                                 findings.describe(Fault::stray_price)));
  }
}

void widen_ranges(Rows& rows, Findings& findings) {
  Bars& bars = rows.bars;
  for (std::size_t row = 0; row < rows.size(); ++row) {
    const auto [least, most] = std::minmax({bars.open[row], bars.high[row], bars.low[row], bars.close[row]});
    if (least == bars.low[row] && most == bars.high[row]) continue;
    findings.add(Fault::price_outside_range, rows.line[row], [&] { return spell_prices(bars, row); });
    bars.low[row] = least;
    bars.high[row] = most;
  }
  const std::size_t count = findings.count(Fault::price_outside_range);
  if (count >= fewest_rows_for_a_pattern && count * 2 > rows.size()) {
    throw InputError(fmt::format("most rows are not bars: {}. Name the right columns in data.columns",
                                 findings.describe(Fault::price_outside_range)));
  }
}

void fill_quantities(Rows& rows, Findings& findings) {
  const auto fill = [&](std::vector<double>& values, Fault fault) {
    const auto usable = [](double value) { return value >= 0 && value <= largest_quantity; };
    if (std::all_of(values.begin(), values.end(), [](double value) { return std::isnan(value); })) values.clear();
    for (std::size_t row = 0; row < values.size(); ++row) {
      if (usable(values[row])) continue;
      findings.add(fault, rows.line[row]);
      values[row] = fault == Fault::missing_spread && row > 0 ? values[row - 1] : 0;
    }
  };
  fill(rows.bars.volume, Fault::missing_volume);
  fill(rows.bars.spread, Fault::missing_spread);
}

}  // namespace

void drop_impossible_prices(Rows& rows, bool adjusted, Findings& findings) {
  Bars& bars = rows.bars;
  rows.keep_if([&](std::size_t row) {
    const auto [least, most] = std::minmax(
        {bars.open[row], bars.high[row], bars.low[row], bars.close[row], adjusted ? rows.adjusted_close[row] : 1});
    if (is_possible_price(least) && is_possible_price(most)) return true;
    findings.add(Fault::nonpositive_price, rows.line[row]);
    note_dropped(bars, row);
    return false;
  });
  if (rows.size() == 0) {
    throw InputError(fmt::format("no bar is left after dropping {}. Check data.columns",
                                 findings.describe(Fault::nonpositive_price)));
  }
}

void clean(Rows& rows, Findings& findings) {
  drop_duplicates(rows, findings);
  drop_weekend_filler(rows, findings);
  restore_decimal_points(rows, findings);
  drop_stray_prices(rows, findings);
  widen_ranges(rows, findings);
  fill_quantities(rows, findings);
  forget_replaced_rows(rows.bars);
}

}  // namespace barq::env::reader
