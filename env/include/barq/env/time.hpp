#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace barq::env {

/// Seconds since 1970-01-01T00:00:00 on the bars' own clock, which need not be UTC.
using Time = std::int64_t;

inline constexpr Time seconds_per_day = 86400;

/// Days since 1970-01-01, rounded down.
constexpr std::int64_t day_number(Time time) { return time / seconds_per_day - (time % seconds_per_day < 0 ? 1 : 0); }

constexpr int second_of_day(Time time) { return static_cast<int>(time - day_number(time) * seconds_per_day); }

/// Monday is 0 and Sunday 6.
constexpr int weekday(Time time) { return static_cast<int>((day_number(time) % 7 + 10) % 7); }

struct Date {
  int year = 1970;
  int month = 1;  ///< 1 to 12
  int day = 1;    ///< 1 to 31
};

Date date_of(Time time);
Time make_time(Date date, int hour = 0, int minute = 0, int second = 0);

/// As YYYY-MM-DDTHH:MM:SS.
std::string format_time(Time time);

/// Reads a time with the year first, such as 2024-03-01, 2024.03.01 14:00 or 2024-03-01T14:00:00.
std::optional<Time> parse_time(std::string_view text);

/// As parse_time, for the inclusive end of a range: a bare date stands for that day's last second.
std::optional<Time> parse_end_time(std::string_view text);

/// What the bars' times mean.
struct Clock {
  std::string zone;      ///< as data.to_time_zone spells it; empty when it is unknown
  bool dates = false;    ///< daily or longer bars, which keep the dates of their own zone
  bool shifted = false;  ///< the source wrote its times in another zone

  bool operator==(const Clock&) const = default;
};

/// A time as a user gave it, which means nothing until to_clock() has put it on the bars' clock.
struct GivenTime {
  Time time = 0;              ///< in UTC if it has an offset, else as written
  std::optional<int> offset;  ///< minutes ahead of UTC

  bool operator==(const GivenTime&) const = default;
};

/// As parse_time and parse_end_time, keeping the offset.
std::optional<GivenTime> parse_given_time(std::string_view text);
std::optional<GivenTime> parse_given_end_time(std::string_view text);

/// As it was written, with its offset.
std::string format_given_time(GivenTime given);

/// A time without an offset is on the clock already. Throws InputError, naming `what`, for an offset against a clock
/// whose zone is unknown.
Time to_clock(GivenTime given, const Clock& clock, std::string_view what);

/// A length of calendar time.
struct Duration {
  int months = 0;
  std::int64_t seconds = 0;

  bool operator==(const Duration&) const = default;
};

/// Reads a positive count and a unit (30s, 15min, 4h, 1d, 2w, 3mo, 2y), or a MetaTrader period (M15, H1, D1, W1, MN1).
std::optional<Duration> parse_duration(std::string_view text);

/// In the largest unit that divides it, as parse_duration reads it.
std::string format_duration(Duration duration);

/// `time` plus `count` durations. A day that the new month lacks becomes its last.
Time advance(Time time, Duration duration, int count = 1);

}  // namespace barq::env
