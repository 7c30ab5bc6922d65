#include "reader/csv/time_columns.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <set>
#include <utility>

#include "reader/column_names.hpp"

namespace barq::env::reader {
namespace {

using Style = TimeColumns::Style;

template <class Test>
double share_of_rows(const Sample& sample, Test test) {
  const auto& rows = sample.data();
  return static_cast<double>(std::count_if(rows.begin(), rows.end(), test)) /
         static_cast<double>(std::max<std::size_t>(rows.size(), 1));
}

bool is_possible(const Stamp& stamp) {
  return !stamp.order_open || checked_date(stamp.third, stamp.second, stamp.first) ||
         checked_date(stamp.third, stamp.first, stamp.second) ||
         (stamp.third < 100 && checked_date(stamp.first % 100, stamp.second, stamp.third));
}

double share_read(const Sample& sample, const TimeColumns& columns) {
  return share_of_rows(sample, [&](const Cells& cells) {
    const auto stamp = columns.read(cells);
    return stamp && is_possible(*stamp);
  });
}

/// The readings that data.time_format leaves open, likeliest first.
std::vector<TimeColumns> allowed_styles(const std::string& format) {
  if (format.empty()) return {{.style = Style::text}, {.style = Style::serial}, {.style = Style::unix_time}};
  if (format == "day_first" || format == "month_first" || format == "year_first" || format == "taiwan")
    return {{.style = Style::text}};
  if (format == "unix") return {{.style = Style::unix_time, .per_second = 1}};
  if (format == "unix_ms") return {{.style = Style::unix_time, .per_second = 1000}};
  if (format == "spreadsheet") return {{.style = Style::serial}};
  if (format.find('%') != std::string::npos) return {{.style = Style::pattern, .pattern = TimePattern(format)}};
  throw InputError(
      fmt::format("data.time_format is '{}': choose day_first, month_first, year_first, taiwan, unix, unix_ms, "
                  "spreadsheet, or a pattern "
                  "such as \"%d.%m.%Y %H:%M\"",
                  printable(format)));
}

std::optional<std::size_t> chosen_column(const Sample& sample, const ReadOptions& options, const std::string& role) {
  const auto choice = options.columns.find(role);
  if (choice == options.columns.end() || choice->second == "none") return std::nullopt;
  return sample.columns().find(choice->second, "data.columns." + role);
}

/// The columns whose names speak of a date or a time, best first.
std::vector<std::size_t> named_time_columns(const Sample& sample) {
  std::vector<std::pair<int, std::size_t>> ranked;
  for (std::size_t column = 0; sample.header() != nullptr && column < sample.header()->cells.size(); ++column) {
    const auto match = match_column_name(sample.header()->cells[column]);
    if (match && match->role == date) ranked.emplace_back(match->rank, column);
  }
  std::sort(ranked.begin(), ranked.end());
  std::vector<std::size_t> columns;
  constexpr std::size_t most_candidates = 8;
  for (std::size_t at = 0; at < std::min(ranked.size(), most_candidates); ++at) columns.push_back(ranked[at].second);
  return columns;
}

/// Sets `columns.clock` if that column holds times of day.
bool try_clock(const Sample& sample, std::size_t column, TimeColumns& columns) {
  // A spreadsheet drops leading zeros, so the longest value tells HHMMSS from HHMM.
  std::size_t longest = 0;
  for (const Cells& cells : sample.data()) {
    const std::string_view cell = cell_at(cells, column);
    if (std::all_of(cell.begin(), cell.end(), is_digit)) longest = std::max(longest, cell.size());
  }
  const std::size_t digits = longest > 4 ? 6 : longest > 2 ? 4 : 2;
  const auto is_clock = [&](const Cells& cells) { return parse_clock(cell_at(cells, column), digits).has_value(); };
  if (column == columns.date || share_of_rows(sample, is_clock) < 0.5) return false;
  columns.clock = column;
  columns.clock_digits = digits;
  return true;
}

void find_clock(const Sample& sample, const ReadOptions& options, TimeColumns& columns) {
  const auto choice = options.columns.find("time");
  if (choice != options.columns.end() && choice->second == "none") return;
  if (const auto column = chosen_column(sample, options, "time"); column && *column != columns.date) {
    if (!try_clock(sample, *column, columns)) columns.clock = column;
    return;
  }
  const auto has_clock = [&](const Cells& cells) {
    const auto stamp = columns.read(cells);
    return stamp && second_of_day(stamp->seconds) != 0;
  };
  if (columns.style == Style::unix_time || share_of_rows(sample, has_clock) > 0) return;
  for (const std::size_t column : named_time_columns(sample)) {
    if (try_clock(sample, column, columns)) return;
  }
  // Without a name, digits after the date are a time of day only if the prices start after them.
  const std::size_t next = columns.date + 1;
  const auto has_colon = [&](const Cells& cells) { return cell_at(cells, next).find(':') != std::string_view::npos; };
  if (share_of_rows(sample, has_colon) >= 0.5 ||
      (sample.header() == nullptr &&
       share_of_consistent_bars(sample, next + 1) > share_of_consistent_bars(sample, next))) {
    try_clock(sample, next, columns);
  }
}

/// Whether bare numbers are more likely times than prices or row numbers.
bool could_be_times(const Sample& sample, const TimeColumns& columns, bool named) {
  if (columns.style == Style::serial) return named || (columns.date == 0 && sample.header() == nullptr);
  if (columns.style != Style::unix_time) return true;
  return share_of_rows(sample, [&](const Cells& cells) {
           return std::abs(any_number(cell_at(cells, columns.date)).value_or(0)) >= 1e8;
         }) > 0.5;
}

std::optional<TimeColumns> times_in_column(const Sample& sample, const ReadOptions& options, std::size_t column,
                                           bool named) {
  for (TimeColumns columns : allowed_styles(options.time_format)) {
    columns.date = column;
    if (options.time_format.empty() && !could_be_times(sample, columns, named)) continue;
    if (columns.style != Style::pattern && share_read(sample, columns) < 0.5) continue;
    find_clock(sample, options, columns);
    if (share_read(sample, columns) >= 0.5) return columns;
  }
  return std::nullopt;
}

std::size_t count_distinct_times(const Sample& sample, const TimeColumns& columns) {
  std::set<std::string> times;
  for (const Cells& cells : sample.data()) times.insert(columns.text(cells));
  return times.size();
}

}  // namespace

std::string TimeColumns::text(const Cells& cells) const {
  return clock ? fmt::format("{} {}", cell_at(cells, date), cell_at(cells, *clock)) : std::string(cell_at(cells, date));
}

std::string TimeColumns::name() const {
  if (style == Style::pattern) return pattern.text();
  return style == Style::serial ? "spreadsheet" : style == Style::unix_time ? "unix" : "unambiguous dates";
}

std::optional<Stamp> TimeColumns::read(const Cells& cells) const {
  if (style == Style::pattern) {
    // The pattern may cover the time of day or leave it to its column.
    if (const auto whole = pattern.read(text(cells)); whole || !clock) return whole;
  }
  const std::string_view cell = cell_at(cells, date);
  auto stamp = style == Style::text        ? parse_stamp(cell)
               : style == Style::unix_time ? parse_unix_stamp(cell, per_second)
               : style == Style::serial    ? parse_serial_stamp(cell)
                                           : pattern.read(cell);
  if (!stamp || !clock) return stamp;
  const auto of_day = parse_clock(cell_at(cells, *clock), clock_digits);
  if (!of_day) return std::nullopt;
  stamp->seconds += of_day->seconds;
  if (of_day->has_offset) {
    stamp->has_offset = true;
    stamp->offset_minutes = of_day->offset_minutes;
  }
  return stamp;
}

double share_of_consistent_bars(const Sample& sample, std::size_t first) {
  return share_of_rows(sample, [&](const Cells& cells) {
    std::array<double, 4> prices{};
    for (std::size_t at = 0; at < prices.size(); ++at) prices[at] = any_number(cell_at(cells, first + at)).value_or(0);
    const auto [opening, highest, lowest, closing] = prices;
    return lowest > 0 && lowest <= std::min(opening, closing) && highest >= std::max(opening, closing);
  });
}

TimeColumns detect_time_columns(const Sample& sample, const ReadOptions& options) {
  auto chosen = chosen_column(sample, options, "date");
  const auto chosen_time = chosen_column(sample, options, "time");
  std::vector<std::size_t> candidates = chosen ? std::vector{*chosen} : named_time_columns(sample);
  if (!chosen && chosen_time) candidates.insert(candidates.begin(), *chosen_time);
  const std::size_t named = candidates.size();
  constexpr std::size_t leading_columns = 16;
  for (std::size_t column = 0; !chosen && column < std::min(sample.columns().width, leading_columns); ++column) {
    candidates.push_back(column);
  }

  // Of two named columns the likelier may be coarser: a bare date, or a count that a spreadsheet has rounded.
  std::optional<TimeColumns> best;
  for (std::size_t at = 0; at < (best ? named : candidates.size()); ++at) {
    if (best && best->clock == candidates[at]) continue;
    const auto columns = times_in_column(sample, options, candidates[at], at < named);
    if (columns && (!best || count_distinct_times(sample, *columns) * 2 > count_distinct_times(sample, *best) * 3))
      best = columns;
  }
  if (best) return *best;
  const std::size_t column = candidates.empty() ? 0 : candidates.front();
  throw InputError(fmt::format(
      "no column holds times that can be read: {} has '{}'. Name the column in data.columns.date, or give its form in "
      "data.time_format, such as \"%d.%m.%Y %H:%M\". {}",
      sample.columns().name(column), printable(cell_at(sample.data().front(), column)), sample.columns().description));
}

}  // namespace barq::env::reader
