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

void order_by_time(ParsedRows& parsed, const ReadOptions& options) {
  FileFormat& format = parsed.format;
  Findings& findings = parsed.findings;
  Zone source(options.time_zone, "data.time_zone");
  Zone target(options.to_time_zone, "data.to_time_zone");
  const std::string order = settle_date_order(parsed, options.time_format);
  if (!order.empty()) drop_impossible_dates(parsed, order, findings);
  check_zones_known(parsed, options);

  if (!order.empty()) format.time_format = order;
  const bool zoned = parsed.stamps.front().has_offset || !options.time_zone.empty();
  format.clock = !options.to_time_zone.empty() ? options.to_time_zone : zoned ? "UTC" : "";
  format.newest_first = runs_newest_first(parsed.stamps);

  Rows& rows = parsed.rows;
  rows.bars.clock.zone = format.clock;
  if (format.newest_first) {
    std::reverse(parsed.stamps.begin(), parsed.stamps.end());
    rows.for_each_array([](auto& values) { std::reverse(values.begin(), values.end()); });
  }
  std::vector<Time>& times = rows.bars.time = steady_times(parsed.stamps, source);
  parsed.stamps = std::vector<Stamp>();
  for (std::size_t row = 1; row < times.size(); ++row) {
    if (times[row] < times[row - 1]) findings.add(Fault::out_of_order, rows.line[row]);
  }
  if (!options.to_time_zone.empty()) {
    for (Time& at : times) at = target.from_utc(at);
  }
  sort_rows(rows);
}

}  // namespace barq::env::reader
