#include "reader/roles.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "reader/numbers.hpp"

namespace barq::env::reader {
namespace {

/// By role, the columns whose names fit it best.
using Candidates = std::array<std::vector<std::size_t>, role_names.size()>;

Candidates candidates_by_name(const Cells& header, const TimeColumns& times) {
  Candidates candidates;
  std::array<int, role_names.size()> ranks{};
  for (std::size_t column = 0; column < header.size(); ++column) {
    const auto match = match_column_name(header[column]);
    if (!match || match->role == date || column == times.date || column == times.clock) continue;
    auto& columns = candidates[match->role];
    if (!columns.empty() && match->rank > ranks[match->role]) continue;
    if (match->rank < ranks[match->role]) columns.clear();
    columns.push_back(column);
    ranks[match->role] = match->rank;
  }
  return candidates;
}

/// Without a header: open, high, low, close and perhaps volume, from the first number after the time.
Candidates candidates_by_position(const Sample& sample, const TimeColumns& times) {
  const auto numeric = [&](std::size_t column) {
    const auto count = std::count_if(sample.data().begin(), sample.data().end(), [&](const Cells& cells) {
      return parse_quantity(cell_at(cells, column), '.') || parse_quantity(cell_at(cells, column), ',');
    });
    return count * 2 > std::ssize(sample.data());
  };
  std::size_t first = std::max(times.date, times.clock.value_or(0)) + 1;
  const std::size_t latest_first = first + 4;
  while (first < latest_first && !numeric(first)) ++first;

  Candidates candidates;
  if (share_of_consistent_bars(sample, first) < 0.5) return candidates;
  for (std::size_t at = 0; at < price_roles.size(); ++at) candidates[price_roles[at]] = {first + at};
  // A further price, such as a volume-weighted one, may stand before the volume.
  const bool fifth_price = std::all_of(sample.data().begin(), sample.data().end(), [&](const Cells& cells) {
    const auto value = any_number(cell_at(cells, first + 4));
    return value >= any_number(cell_at(cells, first + 2)) && value <= any_number(cell_at(cells, first + 1));
  });
  const std::size_t next = first + (fifth_price && numeric(first + 5) ? 5 : 4);
  if (numeric(next)) candidates[volume] = {next};
  return candidates;
}

/// A price that several columns name is taken from the first only where the four first ones stand together, as they
/// do before a chart's indicators. Otherwise the file holds several symbols or quotes, and the user must choose.
void check_repeated_prices(const Sample& sample, const Candidates& candidates, Layout& layout) {
  const auto [first, last] =
      std::minmax({*layout.column[open], *layout.column[high], *layout.column[low], *layout.column[close]});
  for (const Role role : price_roles) {
    const auto& columns = candidates[role];
    const auto agree = [&](const Cells& cells) {
      return cell_at(cells, columns.front()) == cell_at(cells, columns.back());
    };
    if (columns.size() == 1 || (columns.size() == 2 && std::all_of(sample.data().begin(), sample.data().end(), agree)))
      continue;
    const std::string cause =
        fmt::format("columns {} ('{}') and {} ('{}') could both be the {}", columns[0] + 1,
                    sample.column_name(columns[0]), columns[1] + 1, sample.column_name(columns[1]), role_names[role]);
    const std::string mend =
        fmt::format("Choose in data.columns, such as {{{}: {}}}", role_names[role], columns[1] + 1);
    if (last - first >= price_roles.size()) throw InputError(fmt::format("{}. {}", cause, mend));
    layout.warnings.push_back({"repeated_column", fmt::format("{}; the first is used. {}", cause, mend)});
    return;
  }
}

}  // namespace

void assign_roles(const Sample& sample, const ReadOptions& options, Layout& layout) {
  Candidates candidates = sample.header() != nullptr ? candidates_by_name(sample.header()->cells, layout.time)
                                                     : candidates_by_position(sample, layout.time);
  for (const auto& [name, column] : options.columns) {
    const auto role =
        static_cast<std::size_t>(std::find(role_names.begin(), role_names.end(), name) - role_names.begin());
    if (role == role_names.size()) {
      throw InputError(
          fmt::format("data.columns has '{}': choose from {}", printable(name), fmt::join(role_names, ", ")));
    }
    candidates[role].clear();
    if (column != "none") candidates[role].push_back(sample.find_column(column, "data.columns." + name));
  }
  for (std::size_t role = open; role < role_names.size(); ++role) {
    if (!candidates[role].empty()) layout.column[role] = candidates[role].front();
  }
  layout.column[date] = layout.time.date;
  layout.column[time] = layout.time.clock;

  for (const Role role : price_roles) {
    if (layout.column[role]) continue;
    throw InputError(fmt::format(
        "no column holds the {0} price{1}: a bar needs open, high, low and close. Give a name or a position from 1 in "
        "data.columns.{0}. {2}",
        role_names[role], sample.header() != nullptr ? "" : ", by name or by the usual order after the time",
        sample.describe_columns()));
  }
  check_repeated_prices(sample, candidates, layout);
  if (options.adjusted && !layout.column[adjusted_close]) {
    throw InputError(fmt::format(
        "data.adjusted needs a column of adjusted closes, such as 'Adj Close'. Name it in data.columns.adjusted_close, "
        "or leave data.adjusted off if the prices are adjusted already. {}",
        sample.describe_columns()));
  }
  for (const std::string& name : options.extra) layout.extra.push_back(sample.find_column(name, "features.extra"));
}

}  // namespace barq::env::reader
