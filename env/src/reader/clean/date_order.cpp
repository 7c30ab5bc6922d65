#include "reader/clean/date_order.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

namespace barq::env::reader {
namespace {

enum DateOrder : std::uint8_t { day_first, month_first, year_first, taiwan };
constexpr std::array<std::string_view, 4> date_order_names{"day_first", "month_first", "year_first", "taiwan"};

std::optional<Time> midnight_in_order(const Stamp& stamp, DateOrder order) {
  constexpr int taiwan_year_0 = 1911;
  if (order == taiwan) return checked_date(stamp.first + taiwan_year_0, stamp.second, stamp.third);
  if (order == day_first) return checked_date(stamp.third, stamp.second, stamp.first);
  if (order == month_first) return checked_date(stamp.third, stamp.first, stamp.second);
  return stamp.third < 100 ? checked_date(stamp.first, stamp.second, stamp.third) : std::nullopt;
}

/// How a file's dates fare in one order.
struct Reading {
  DateOrder order;
  std::size_t impossible = 0;  ///< dates that exist in another order but not in this one
  std::size_t first_impossible = 0;
  std::size_t possible = 0;
  double travel = 0;  ///< the distance from each date to the next, summed
  Time previous = 0;
};

std::string spell_date(const ParsedRows& parsed, std::size_t row) {
  const Stamp& stamp = parsed.stamps[row];
  return fmt::format("{:02}/{:02}/{:02} at {} {}", stamp.first, stamp.second, stamp.third, parsed.findings.place(),
                     parsed.rows.line[row]);
}

std::array<Reading, 3> read_in_every_order(const std::vector<Stamp>& stamps) {
  std::array<Reading, 3> readings{{{day_first}, {month_first}, {year_first}}};
  const Stamp* previous = nullptr;
  for (std::size_t row = 0; row < stamps.size(); ++row) {
    const Stamp& stamp = stamps[row];
    if (!stamp.order_open) continue;
    if (previous != nullptr && stamp.first == previous->first && stamp.second == previous->second &&
        stamp.third == previous->third)
      continue;
    previous = &stamp;
    const std::array midnights{midnight_in_order(stamp, day_first), midnight_in_order(stamp, month_first),
                               midnight_in_order(stamp, year_first)};
    if (!midnights[0] && !midnights[1] && !midnights[2]) continue;
    for (Reading& reading : readings) {
      if (const auto midnight = midnights[reading.order]) {
        if (reading.possible++ > 0) reading.travel += std::abs(static_cast<double>(*midnight - reading.previous));
        reading.previous = *midnight;
      } else if (reading.impossible++ == 0) {
        reading.first_impossible = row;
      }
    }
  }
  return readings;
}

DateOrder detect_date_order(const ParsedRows& parsed) {
  // Taiwan counts years from 1912. Its years before 100 look like any others, so the later ones must tell.
  const auto long_years =
      std::count_if(parsed.stamps.begin(), parsed.stamps.end(), [](const Stamp& stamp) { return stamp.first >= 100; });
  if (long_years * 20 > std::ssize(parsed.stamps)) return taiwan;
  const auto readings = read_in_every_order(parsed.stamps);
  const bool day_leads = readings[day_first].impossible <= readings[month_first].impossible;
  const Reading& best = readings[day_leads ? day_first : month_first];
  const Reading& swapped = readings[day_leads ? month_first : day_first];
  const Reading& by_year = readings[year_first];

  const auto refuse_ambiguous = [&](DateOrder other) {
    for (std::size_t row = 0; row < parsed.stamps.size(); ++row) {
      const Stamp& stamp = parsed.stamps[row];
      const auto one = midnight_in_order(stamp, best.order);
      const auto two = midnight_in_order(stamp, other);
      if (!stamp.order_open || !one || !two || one == two) continue;
      throw InputError(
          fmt::format("the dates are ambiguous: {} may be {:.10} or {:.10}, and no other row settles it. Set "
                      "data.time_format to {} or {}",
                      spell_date(parsed, row), format_time(*one), format_time(*two), date_order_names[best.order],
                      date_order_names[other]));
    }
  };

  // With a year of two digits, the wrong one of 15/01/21 and 2015-01-21 puts neighbouring days a year apart.
  if (by_year.impossible < best.impossible) return year_first;
  if (by_year.impossible == best.impossible) {
    if (by_year.travel * 10 <
        std::min(best.travel, swapped.impossible == best.impossible ? swapped.travel : best.travel))
      return year_first;
    if (by_year.travel <= best.travel * 10 && swapped.impossible > best.impossible) refuse_ambiguous(year_first);
  }
  // A rare date that fits only the other order is a typing error. More are a spreadsheet's half-done conversion.
  if (best.impossible * 20 > swapped.impossible) {
    throw InputError(
        fmt::format("the dates mix two orders: {} has the day first and {} the month. Export the file again, or set "
                    "data.time_format to day_first or month_first to drop the other rows",
                    spell_date(parsed, readings[month_first].first_impossible),
                    spell_date(parsed, readings[day_first].first_impossible)));
  }
  if (swapped.impossible == best.impossible) refuse_ambiguous(swapped.order);
  return best.order;
}

}  // namespace

std::string settle_date_order(ParsedRows& parsed, const std::string& time_format) {
  if (std::none_of(parsed.stamps.begin(), parsed.stamps.end(), [](const Stamp& stamp) { return stamp.order_open; }))
    return {};
  const auto* const chosen = std::find(date_order_names.begin(), date_order_names.end(), time_format);
  const DateOrder order = chosen == date_order_names.end() ? detect_date_order(parsed)
                                                           : static_cast<DateOrder>(chosen - date_order_names.begin());
  for (Stamp& stamp : parsed.stamps) {
    if (const auto midnight = stamp.order_open ? midnight_in_order(stamp, order) : std::nullopt) {
      stamp.seconds += *midnight;
      stamp.order_open = false;
    }
  }
  return std::string(date_order_names[order]);
}

}  // namespace barq::env::reader
