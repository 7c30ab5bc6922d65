#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "barq/env/time.hpp"

namespace barq::env::reader {

/// A time as one row spells it. Which of 01/02/03 is the day is settled later, by the whole file.
struct Stamp {
  Time seconds = 0;  ///< as written, before any offset; while `order_open`, from midnight
  std::int16_t offset_minutes = 0;
  bool has_offset = false;
  bool order_open = false;
  std::uint8_t first = 0;  ///< the date's three numbers, while `order_open`
  std::uint8_t second = 0;
  std::uint16_t third = 0;
};

inline GivenTime given_time(const Stamp& stamp) {
  if (!stamp.has_offset) return {stamp.seconds};
  return {stamp.seconds - Time{stamp.offset_minutes} * 60, stamp.offset_minutes};
}

/// Whether a time lies in the years 1600 to 2999.
bool is_supported_time(Time at);

/// Midnight of a date that exists. A year below 100 means 1950 to 2049.
std::optional<Time> checked_date(int year, int month, int day);

/// A date in numbers or with a month's name, then perhaps a time of day and an offset from UTC or a zone.
std::optional<Stamp> parse_stamp(std::string_view text);

/// A count since 1970, in UTC. With `per_second` 0, its size tells seconds from milli-, micro- and nanoseconds.
std::optional<Stamp> parse_unix_stamp(std::string_view text, std::int64_t per_second = 0);

/// A spreadsheet's count of days since 1899-12-30.
std::optional<Stamp> parse_serial_stamp(std::string_view text);

/// A time of day on its own. Bare digits are padded on the left to `digits`: 6 for HHMMSS, 4 for HHMM, 2 for HH.
std::optional<Stamp> parse_clock(std::string_view text, std::size_t digits);

/// Z, UTC, GMT+0300, -07:00 and the like, in minutes.
std::optional<int> parse_offset(std::string_view text);

}  // namespace barq::env::reader
