#include "barq/env/bars.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "barq/kernels/error.hpp"
#include "columns.hpp"

namespace barq::env {

const Column* Bars::find(std::string_view name) const {
  const auto found =
      std::find_if(extra.begin(), extra.end(), [&](const Column& column) { return column.name == name; });
  return found == extra.end() ? nullptr : &*found;
}

std::size_t Bars::index_at(Time at) const {
  return static_cast<std::size_t>(std::lower_bound(time.begin(), time.end(), at) - time.begin());
}

Bars Bars::slice(Range range) const {
  if (range.begin > range.end || range.end > size()) {
    throw Error(fmt::format("bars {} to {} lie outside the {} that there are", range.begin, range.end, size()));
  }
  const auto part = [&]<class T>(const std::vector<T>& column) {
    return column.empty() ? std::vector<T>{} : std::vector<T>(column.data() + range.begin, column.data() + range.end);
  };
  Bars result{part(time), part(open), part(high), part(low), part(close), part(volume), part(spread), {}, point};
  for (const Column& column : extra) result.extra.push_back({column.name, part(column.values)});
  result.adjustment = part(adjustment);
  result.clock = clock;
  for (std::size_t row = 0; row < dropped.size(); ++row) {
    const std::size_t next_bar = index_at(dropped[row]);
    if (next_bar <= range.begin || next_bar > range.end) continue;
    result.dropped.push_back(dropped[row]);
    if (row < dropped_low.size()) result.dropped_low.push_back(dropped_low[row]);
  }
  return result;
}

Time bar_period(const Bars& bars) {
  std::map<Time, std::size_t> counts;
  const std::size_t stride = bars.size() / 100'000 + 1;
  for (std::size_t bar = 1; bar < bars.size(); bar += stride) ++counts[bars.time[bar] - bars.time[bar - 1]];
  const auto commonest =
      std::max_element(counts.begin(), counts.end(), [](const auto& a, const auto& b) { return a.second < b.second; });
  return commonest == counts.end() ? 0 : commonest->first;
}

void validate(const Bars& bars) {
  bool even = std::min({bars.open.size(), bars.high.size(), bars.low.size(), bars.close.size()}) == bars.size();
  for_each_column(bars, [&](const auto& column) { even = even && column.size() == bars.size(); });
  for (const Column& column : bars.extra) even = even && column.values.size() == bars.size();
  if (!even) throw InputError(fmt::format("every column of the bars needs {} values, one for each time", bars.size()));

  for (std::size_t bar = 0; bar < bars.size(); ++bar) {
    const auto require = [&](bool holds, std::string_view rule) {
      if (!holds) throw InputError(fmt::format("bar {} at {}: {}", bar, format_time(bars.time[bar]), rule));
    };
    const auto inside = [&](double price) { return bars.low[bar] <= price && price <= bars.high[bar]; };
    const auto usable = [&](const std::vector<double>& column) {
      return column.empty() || (column[bar] >= 0 && std::isfinite(column[bar]));
    };
    require(bar == 0 || bars.time[bar] > bars.time[bar - 1], "times must rise");
    require(bars.low[bar] > 0 && std::isfinite(bars.high[bar]), "prices must be finite and above 0");
    require(inside(bars.open[bar]) && inside(bars.close[bar]), "open and close must lie between low and high");
    require(usable(bars.volume) && usable(bars.spread), "volume and spread must be finite and not negative");
  }
}

}  // namespace barq::env
