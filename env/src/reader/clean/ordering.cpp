#include "reader/clean/ordering.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <numeric>

#include "reader/clean/date_order.hpp"
#include "reader/zone.hpp"

namespace barq::env::reader {
namespace {

void drop_impossible_dates(ParsedRows& parsed, const std::string& order, Findings& findings) {
  parsed.rows.keep_if([&](std::size_t row) {
    const Stamp& stamp = parsed.stamps[row];
    if (!stamp.order_open) return true;
    findings.add(Fault::unreadable_row, parsed.rows.line[row], [&] {
      return fmt::format("{:02}/{:02}/{:02} is no date when read {}", stamp.first, stamp.second, stamp.third, order);
    });
    return false;
  });
  const std::size_t dropped = std::erase_if(parsed.stamps, [](const Stamp& stamp) { return stamp.order_open; });
  if (dropped > parsed.stamps.size()) {
    throw InputError(
        fmt::format("most dates do not exist: {}. Change data.time_format", findings.describe(Fault::unreadable_row)));
  }
}

bool runs_newest_first(const std::vector<Stamp>& stamps) {
  std::ptrdiff_t lead_of_falls = 0;
  for (std::size_t row = 1; row < stamps.size(); ++row) {
    const Time step = stamps[row].seconds - stamps[row - 1].seconds;
    lead_of_falls += step < 0 ? 1 : step > 0 ? -1 : 0;
  }
  return lead_of_falls > 0;
}

/// Throws unless every row's zone is known or no row's zone matters.
void check_zones_known(const ParsedRows& parsed, const ReadOptions& options) {
  const auto& stamps = parsed.stamps;
  const auto plain = std::find_if(stamps.begin(), stamps.end(), [](const Stamp& stamp) { return !stamp.has_offset; });
  if (plain == stamps.end() || !options.time_zone.empty()) return;
  const bool mixed =
      std::any_of(stamps.begin(), stamps.end(), [](const Stamp& stamp) { return stamp.offset_minutes != 0; });
  if (!mixed && options.to_time_zone.empty()) return;
  throw InputError(fmt::format("the time at {} {} has no offset from UTC, {}. Give its zone in data.time_zone",
                               parsed.findings.place(),
                               parsed.rows.line[static_cast<std::size_t>(plain - stamps.begin())],
                               mixed ? "though others have one" : "so data.to_time_zone cannot convert it"));
}

/// Times on one clock that never goes back: UTC, or the file's own when its zone is unknown.
std::vector<Time> steady_times(const std::vector<Stamp>& stamps, Zone& zone) {
  std::vector<Time> times(stamps.size());
  Time previous = std::numeric_limits<Time>::min();
  for (std::size_t row = 0; row < stamps.size(); ++row) {
    const Stamp& stamp = stamps[row];
    previous =
        stamp.has_offset ? stamp.seconds - Time{stamp.offset_minutes} * 60 : zone.to_utc(stamp.seconds, previous);
    times[row] = previous;
  }
  return times;
}

/// A night session that carries the next trading day's date, or a 12-hour clock, makes a date end earlier than it
/// began. Sorting would put the later prices first.
void check_days_run_forward(const ParsedRows& parsed) {
  const std::vector<Stamp>& stamps = parsed.stamps;
  constexpr int evening = 17 * 3600;
  std::vector<std::size_t> turns;  // where the time goes back in such a day
  std::size_t dates_going_back = 0;
  bool any_night = false;
  for (std::size_t first = 0, end = 0; first < stamps.size(); first = end) {
    const std::int64_t day = day_number(stamps[first].seconds);
    std::size_t falls = 0;
    std::size_t turn = 0;
    for (end = first + 1; end < stamps.size() && day_number(stamps[end].seconds) == day; ++end) {
      if (stamps[end].seconds < stamps[end - 1].seconds && falls++ == 0) turn = end;
    }
    if (end < stamps.size() && stamps[end].seconds < stamps[first].seconds) ++dates_going_back;
    if (falls != 1 || stamps[end - 1].seconds >= stamps[first].seconds) continue;
    turns.push_back(turn);
    any_night = any_night || second_of_day(stamps[first].seconds) >= evening;
  }
  if (turns.size() <= dates_going_back || (turns.size() == 1 && !any_night)) return;
  throw InputError(fmt::format(
      "on {} of its dates the time goes back, first at {} {} from {} to {}. Night bars that carry the next trading "
      "day's date do that, and so does a clock without AM and PM; sorted, later prices would come first. Give each "
      "row its calendar date and a 24-hour time",
      turns.size(), parsed.findings.place(), parsed.rows.line[turns.front()],
      format_time(stamps[turns.front() - 1].seconds), format_time(stamps[turns.front()].seconds)));
}

/// A bar's time is its open, but some sources stamp its last second or name its close.
void move_closes_to_opens(ParsedRows& parsed) {
  std::vector<Stamp>& stamps = parsed.stamps;
  const bool last_seconds =
      std::all_of(stamps.begin(), stamps.end(), [](const Stamp& stamp) { return (stamp.seconds + 1) % 60 == 0; });
  if (parsed.ticks || (!last_seconds && !parsed.times_are_closes)) return;
  Bars written;
  for (const Stamp& stamp : stamps) written.time.push_back(stamp.seconds);
  const Time period = bar_period(written);
  if (period <= 0 || period > seconds_per_day || (period == seconds_per_day && !last_seconds)) return;
  for (Stamp& stamp : stamps)
    stamp.seconds -= period == seconds_per_day ? second_of_day(stamp.seconds) : period - (last_seconds ? 1 : 0);
  parsed.warnings.push_back(
      {"close_times", fmt::format("the times mark each bar's end, so they were moved to its open: {} is now {}",
                                  format_time(written.time.front()), format_time(stamps.front().seconds))});
}

/// Daily or longer bars. A live last row, or a midnight that a clock change skipped, may have a time of day.
bool are_dates(const ParsedRows& parsed) {
  const std::vector<Stamp>& stamps = parsed.stamps;
  const auto others =
      std::count_if(stamps.begin(), stamps.end(), [](const Stamp& stamp) { return second_of_day(stamp.seconds) != 0; });
  return !parsed.times_are_instants && others * 2 < std::ssize(stamps) && (others - 1) * 10 < std::ssize(stamps);
}

void sort_rows(Rows& rows) {
  const std::vector<Time>& times = rows.bars.time;
  if (std::is_sorted(times.begin(), times.end())) return;
  std::vector<std::uint32_t> order(rows.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(), [&](std::uint32_t a, std::uint32_t b) { return times[a] < times[b]; });
  rows.for_each_array([&](auto& values) {
    const auto unsorted = values;
    for (std::size_t row = 0; row < order.size(); ++row) values[row] = unsorted[order[row]];
  });
}

}  // namespace

void settle_dates(ParsedRows& parsed, const ReadOptions& options) {
  const std::string order = settle_date_order(parsed, options.time_format);
  if (order.empty()) return;
  drop_impossible_dates(parsed, order, parsed.findings);
  parsed.format.time_format = order;
}

void order_by_time(ParsedRows& parsed, const ReadOptions& options) {
  Zone source(options.time_zone, "data.time_zone");
  Zone target(options.to_time_zone, "data.to_time_zone");
  check_zones_known(parsed, options);
  Rows& rows = parsed.rows;
  std::vector<Stamp>& stamps = parsed.stamps;
  parsed.format.newest_first = runs_newest_first(stamps);
  if (parsed.format.newest_first) {
    std::reverse(stamps.begin(), stamps.end());
    rows.for_each_array([](auto& values) { std::reverse(values.begin(), values.end()); });
  }
  check_days_run_forward(parsed);
  move_closes_to_opens(parsed);

  std::vector<Time>& times = rows.bars.time = steady_times(stamps, source);
  for (std::size_t row = 1; row < times.size(); ++row) {
    if (times[row] < times[row - 1]) parsed.findings.add(Fault::out_of_order, rows.line[row]);
  }
  Clock& clock = rows.bars.clock;
  if (!options.to_time_zone.empty()) {
    for (Time& at : times) at = target.from_utc(at);
    clock.zone = options.to_time_zone;
  } else if (stamps.front().has_offset || !options.time_zone.empty()) {
    clock.zone = "UTC";
  }
  clock.shifted = !std::equal(times.begin(), times.end(), stamps.begin(),
                              [](Time at, const Stamp& stamp) { return at == stamp.seconds; });
  // In UTC, a Monday in Tokyo would be a Sunday.
  if (clock.shifted && options.to_time_zone.empty() && are_dates(parsed)) {
    for (std::size_t row = 0; row < times.size(); ++row) times[row] = stamps[row].seconds;
    clock = {.zone = stamps.front().has_offset ? "" : options.time_zone, .dates = true};
  }
  parsed.format.clock = clock.zone;
  stamps = std::vector<Stamp>();
  sort_rows(rows);
}

}  // namespace barq::env::reader
