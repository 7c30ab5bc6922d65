#include "barq/env/time.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <chrono>
#include <cstdlib>

#include "barq/kernels/error.hpp"
#include "reader/stamp.hpp"
#include "reader/text.hpp"
#include "reader/zone.hpp"

namespace barq::env {
namespace {

struct DurationUnit {
  std::string_view suffix;
  std::string_view period_prefix;  ///< MetaTrader's spelling
  Duration length;
};

constexpr std::array<DurationUnit, 7> duration_units{{{"y", "", {12, 0}},
                                                      {"mo", "MN", {1, 0}},
                                                      {"w", "W", {0, 7 * seconds_per_day}},
                                                      {"d", "D", {0, seconds_per_day}},
                                                      {"h", "H", {0, 3600}},
                                                      {"min", "M", {0, 60}},
                                                      {"s", "S", {0, 1}}}};

constexpr std::int64_t longest_duration_years = 1000;

}  // namespace

Date date_of(Time time) {
  const std::chrono::year_month_day date{std::chrono::sys_days{std::chrono::days{day_number(time)}}};
  return {static_cast<int>(date.year()), static_cast<int>(static_cast<unsigned>(date.month())),
          static_cast<int>(static_cast<unsigned>(date.day()))};
}

Time make_time(Date date, int hour, int minute, int second) {
  const std::chrono::sys_days day{std::chrono::year{date.year} / date.month / date.day};
  return day.time_since_epoch().count() * seconds_per_day + Time{hour} * 3600 + Time{minute} * 60 + second;
}

std::string format_time(Time time) {
  const Date date = date_of(time);
  const int second = second_of_day(time);
  return fmt::format("{:04}-{:02}-{:02}T{:02}:{:02}:{:02}", date.year, date.month, date.day, second / 3600,
                     second / 60 % 60, second % 60);
}

std::optional<GivenTime> parse_given_time(std::string_view text) {
  const auto stamp = reader::parse_stamp(reader::trim(text));
  if (!stamp || stamp->order_open) return std::nullopt;
  return reader::given_time(*stamp);
}

std::optional<GivenTime> parse_given_end_time(std::string_view text) {
  auto given = parse_given_time(text);
  constexpr std::size_t date_length = 10;
  if (given && reader::trim(text).size() <= date_length) given->time += seconds_per_day - 1;
  return given;
}

std::optional<Time> parse_time(std::string_view text) {
  const auto given = parse_given_time(text);
  return given ? std::optional(given->time) : std::nullopt;
}

std::optional<Time> parse_end_time(std::string_view text) {
  const auto given = parse_given_end_time(text);
  return given ? std::optional(given->time) : std::nullopt;
}

std::string format_given_time(GivenTime given) {
  if (!given.offset) return format_time(given.time);
  const int minutes = std::abs(*given.offset);
  return fmt::format("{}{}{:02}:{:02}", format_time(given.time + Time{*given.offset} * 60),
                     *given.offset < 0 ? '-' : '+', minutes / 60, minutes % 60);
}

Time to_clock(GivenTime given, const Clock& clock, std::string_view what) {
  if (!given.offset) return given.time;
  if (!clock.zone.empty()) return reader::Zone(clock.zone, "the bars' zone").from_utc(given.time);
  const Time written = given.time + Time{*given.offset} * 60;
  if (clock.dates && second_of_day(written) == 0) return written;
  throw InputError(fmt::format("{} is {}, with an offset from UTC, but {}", what, format_given_time(given),
                               clock.dates ? "the bars keep the dates of their own zone. Give the date alone"
                                           : "the bars' zone is unknown. Give it in data.time_zone, or write the time "
                                             "as the bars show it, without an offset"));
}

std::optional<Duration> parse_duration(std::string_view text) {
  text = reader::trim(text);
  const std::size_t digits = text.find_first_of("0123456789");
  if (digits == std::string_view::npos) return std::nullopt;
  int count = 0;
  const char* const end = text.data() + text.size();
  const auto [rest, error] = std::from_chars(text.data() + digits, end, count);
  if (error != std::errc{} || count == 0) return std::nullopt;

  const std::string_view prefix = text.substr(0, digits);
  const std::string_view suffix = reader::trim({rest, end});
  for (const auto& [unit_suffix, unit_prefix, length] : duration_units) {
    if (prefix.empty() ? suffix != unit_suffix : prefix != unit_prefix || !suffix.empty()) continue;
    const std::int64_t months = std::int64_t{count} * length.months;
    const std::int64_t seconds = count * length.seconds;
    if (months > longest_duration_years * 12 || seconds > longest_duration_years * 366 * seconds_per_day) break;
    return Duration{static_cast<int>(months), seconds};
  }
  return std::nullopt;
}

std::string format_duration(Duration duration) {
  std::string text;
  for (const auto& [suffix, prefix, length] : duration_units) {
    if (length.months != 0 && duration.months != 0 && duration.months % length.months == 0) {
      text += fmt::format("{}{}", duration.months / length.months, suffix);
      duration.months = 0;
    } else if (length.seconds != 0 && duration.seconds != 0 && duration.seconds % length.seconds == 0) {
      text += fmt::format("{}{}", duration.seconds / length.seconds, suffix);
      duration.seconds = 0;
    }
  }
  return text.empty() ? "0s" : text;
}

Time advance(Time time, Duration duration, int count) {
  if (duration.months != 0) {
    const Date date = date_of(time);
    const auto month = std::chrono::year{date.year} / date.month + std::chrono::months{duration.months * count};
    const auto last_day = static_cast<int>(static_cast<unsigned>((month / std::chrono::last).day()));
    const Date moved{static_cast<int>(month.year()), static_cast<int>(static_cast<unsigned>(month.month())),
                     std::min(date.day, last_day)};
    time = make_time(moved) + second_of_day(time);
  }
  return time + duration.seconds * count;
}

}  // namespace barq::env
