#include "reader/clean/cleaning.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>

namespace barq::env::reader {
namespace {

constexpr double smallest_price = 1e-15;
constexpr double largest_price = 1e15;
constexpr double largest_quantity = 1e30;
constexpr std::size_t fewest_rows_for_a_pattern = 10;

void drop_impossible_prices(Rows& rows, Findings& findings) {
  const Bars& bars = rows.bars;
  rows.keep_if([&](std::size_t row) {
    const double adjusted = rows.adjusted_close.empty() ? 1 : rows.adjusted_close[row];
    const auto [least, most] = std::minmax({bars.open[row], bars.high[row], bars.low[row], bars.close[row], adjusted});
    if (least >= smallest_price && most <= largest_price) return true;
    findings.add(Fault::nonpositive_price, rows.line[row]);
    return false;
  });
}

void drop_duplicates(Rows& rows, Findings& findings) {
  const Bars& bars = rows.bars;
  const std::size_t count = rows.size();
  std::size_t conflicts = 0;
  rows.keep_if([&](std::size_t row) {
    if (row == 0 || bars.time[row] != bars.time[row - 1]) return true;
    conflicts += bars.close[row] != bars.close[row - 1] ? 1 : 0;
    findings.add(Fault::duplicate_time, rows.line[row], [&] { return format_time(bars.time[row]); });
    return false;
  });
  if (conflicts >= fewest_rows_for_a_pattern && conflicts * 3 > count) {
    throw InputError(fmt::format(
        "many rows share a time but not their prices: {}. Export one symbol a file, or name the column with the time "
        "of day in data.columns.time",
        findings.describe(Fault::duplicate_time)));
  }
}

/// Some sources fill the hours when the market is shut with copies of the last price.
void drop_weekend_filler(Rows& rows, Findings& findings) {
  const Bars& bars = rows.bars;
  constexpr Time friday_evening = 4 * seconds_per_day + 20 * 3600;
  // In a file without volumes a flat bar proves nothing, and in a market that trades on Saturdays it is a quiet bar.
  if (std::none_of(bars.volume.begin(), bars.volume.end(), [](double traded) { return traded > 0; })) return;
  const auto dead = [&](std::size_t row) {
    const double price = bars.close[row];
    return bars.volume[row] == 0 && bars.open[row] == price && bars.high[row] == price && bars.low[row] == price;
  };
  std::ptrdiff_t lead_of_live_saturdays = 0;
  for (std::size_t row = 0; row < rows.size(); ++row) {
    if (weekday(bars.time[row]) == 5) lead_of_live_saturdays += dead(row) ? -1 : 1;
  }
  if (lead_of_live_saturdays > 0) return;
  rows.keep_if([&](std::size_t row) {
    if (!dead(row) || weekday(bars.time[row]) * seconds_per_day + second_of_day(bars.time[row]) < friday_evening)
      return true;
    findings.add(Fault::weekend_filler, rows.line[row]);
    return false;
  });
}

/// `price` with its point put back, if it is a whole number that is a power of ten too large for `reference`.
std::optional<double> with_decimal_point(double price, double reference, int fewest_decimals) {
  if (price != std::floor(price)) return std::nullopt;
  const auto decimals = static_cast<int>(std::lround(std::log10(price / reference)));
  if (decimals < fewest_decimals || decimals > 8) return std::nullopt;
  const double mended = price / std::pow(10.0, decimals);
  const double tolerance = decimals == 1 ? 0.05 : 0.25;
  return std::abs(mended / reference - 1) <= tolerance ? std::optional(mended) : std::nullopt;
}

/// A spreadsheet that takes '.' for a thousands mark turns 1.056 into 1056.
void restore_decimal_points(Rows& rows, Findings& findings) {
  Bars& bars = rows.bars;
  for (std::size_t row = 0; row < rows.size(); ++row) {
    const std::array prices{&bars.open[row], &bars.high[row], &bars.low[row], &bars.close[row]};
    const auto [least, most] = std::minmax({*prices[0], *prices[1], *prices[2], *prices[3]});
    const double previous = row == 0 ? least : bars.close[row - 1];
    if (most < 5 * previous) continue;
    // With all four prices off, a factor below 1,000 may be a reverse split.
    const bool all_off = least > 2 * previous;
    bool mended = false;
    for (double* price : prices) {
      const auto restored = with_decimal_point(*price, all_off ? previous : least, all_off ? 3 : 1);
      if (!restored) continue;
      if (!mended)
        findings.add(Fault::lost_decimal_point, rows.line[row],
                     [&] { return fmt::format("{} for {}", *price, *restored); });
      mended = true;
      *price = *restored;
    }
  }
}

void widen_ranges(Rows& rows, Findings& findings) {
  Bars& bars = rows.bars;
  for (std::size_t row = 0; row < rows.size(); ++row) {
    const auto [least, most] = std::minmax({bars.open[row], bars.high[row], bars.low[row], bars.close[row]});
    if (least == bars.low[row] && most == bars.high[row]) continue;
    findings.add(Fault::price_outside_range, rows.line[row], [&] {
      return fmt::format("open {}, high {}, low {}, close {}", bars.open[row], bars.high[row], bars.low[row],
                         bars.close[row]);
    });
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

void clean(Rows& rows, Findings& findings) {
  drop_impossible_prices(rows, findings);
  drop_duplicates(rows, findings);
  drop_weekend_filler(rows, findings);
  if (rows.size() == 0) {
    throw InputError(fmt::format("no bar is left after dropping {}. Check data.columns",
                                 findings.describe(Fault::nonpositive_price)));
  }
  restore_decimal_points(rows, findings);
  widen_ranges(rows, findings);
  fill_quantities(rows, findings);
}

void adjust_prices(Rows& rows) {
  Bars& bars = rows.bars;
  for (std::size_t row = 0; row < rows.adjusted_close.size(); ++row) {
    const double factor = rows.adjusted_close[row] / bars.close[row];
    for (auto* column : {&bars.open, &bars.high, &bars.low, &bars.close, &bars.spread}) {
      if (!column->empty()) (*column)[row] *= factor;
    }
  }
}

}  // namespace barq::env::reader
