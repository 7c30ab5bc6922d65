#include "reader/clean/duplicates.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <map>

namespace barq::env::reader {
namespace {

std::uint32_t commonest_series(const Rows& rows) {
  std::map<std::uint32_t, std::size_t> counts;
  for (const std::uint32_t series : rows.series) ++counts[series];
  const auto most =
      std::max_element(counts.begin(), counts.end(), [](const auto& a, const auto& b) { return a.second < b.second; });
  return most == counts.end() ? 0 : most->first;
}

/// Chooses among rows of one time.
class RowChoice {
 public:
  explicit RowChoice(const Rows& rows) : rows_(rows), main_series_(commonest_series(rows)) {
    const std::vector<Time>& times = rows.bars.time;
    const auto same_day = [](Time a, Time b) { return a != b && day_number(a) == day_number(b); };
    daily_ = std::adjacent_find(times.begin(), times.end(), same_day) == times.end();
  }

  bool in_other_series(std::size_t a, std::size_t b) const {
    return !rows_.series.empty() && rows_.series[a] != rows_.series[b];
  }

  /// A finished bar holds its unfinished self, and a day's main market trades more than a side market does. Other rows
  /// within a day may be the second pass of an hour that the clock repeats, which must not mix with the first.
  bool is_fuller(std::size_t row, std::size_t earlier) const {
    if (in_other_series(row, earlier)) return rows_.series[row] == main_series_;
    const Bars& bars = rows_.bars;
    const bool same_open = bars.open[row] == bars.open[earlier];
    if (!bars.volume.empty() && (daily_ || same_open)) {
      if (bars.volume[row] > bars.volume[earlier]) return true;
      if (bars.volume[row] < bars.volume[earlier]) return false;
    }
    return same_open && bars.high[row] >= bars.high[earlier] && bars.low[row] <= bars.low[earlier] &&
           bars.high[row] - bars.low[row] > bars.high[earlier] - bars.low[earlier];
  }

 private:
  const Rows& rows_;
  std::uint32_t main_series_;
  bool daily_ = false;
};

}  // namespace

void drop_duplicates(Rows& rows, Findings& findings) {
  const Bars& bars = rows.bars;
  if (std::adjacent_find(bars.time.begin(), bars.time.end()) == bars.time.end()) return;
  const RowChoice choice(rows);
  const std::size_t count = rows.size();
  std::size_t kept = 0;
  std::size_t disagreeing = 0;
  std::size_t conflicts = 0;
  rows.keep_if([&](std::size_t row) {
    if (row == 0 || bars.time[row] != bars.time[row - 1]) {
      kept = row;
      for (std::size_t next = row + 1; next < count && bars.time[next] == bars.time[row]; ++next) {
        if (choice.is_fuller(next, kept)) kept = next;
      }
    }
    if (row == kept) return true;
    const auto differs = [&](const std::vector<double>& prices) { return prices[row] != prices[kept]; };
    disagreeing += differs(bars.open) || differs(bars.high) || differs(bars.low) || differs(bars.close) ? 1 : 0;
    conflicts += differs(bars.close) && !choice.in_other_series(row, kept) ? 1 : 0;
    findings.add(Fault::duplicate_time, rows.line[row], [&] { return format_time(bars.time[row]); });
    return false;
  });
  if (conflicts >= fewest_rows_for_a_pattern && conflicts * 3 > count) {
    throw InputError(fmt::format(
        "many rows share a time but not their prices: {}. Export one symbol a file, or name the symbol's column in "
        "data.columns.symbol, or the column with the time of day in data.columns.time",
        findings.describe(Fault::duplicate_time)));
  }
  if (disagreeing > 0) {
    findings.remark(Fault::duplicate_time, fmt::format("the prices disagree with the kept row's in {}", disagreeing));
  }
}

}  // namespace barq::env::reader
