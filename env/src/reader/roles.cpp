#include "reader/roles.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "reader/text.hpp"

namespace barq::env::reader {
namespace {

/// A price that several columns name is taken from the first only where the four first ones stand together, as they
/// do before a chart's indicators. Otherwise the file holds several symbols or quotes, and the user must choose.
void check_repeated_prices(const Header& header, const Candidates& candidates, const SameValues& same,
                           const Roles& roles, std::vector<Warning>& warnings) {
  const auto [first, last] =
      std::minmax({*roles.column[open], *roles.column[high], *roles.column[low], *roles.column[close]});
  for (const Role role : price_roles) {
    const auto& columns = candidates[role];
    if (columns.size() == 1 || (columns.size() == 2 && same(columns[0], columns[1]))) continue;
    const std::string cause =
        fmt::format("columns {} ('{}') and {} ('{}') could both be the {}", columns[0] + 1, header.name(columns[0]),
                    columns[1] + 1, header.name(columns[1]), role_names[role]);
    const std::string mend =
        fmt::format("Choose in data.columns, such as {{{}: {}}}", role_names[role], columns[1] + 1);
    if (last - first >= price_roles.size()) throw InputError(fmt::format("{}. {}", cause, mend));
    warnings.push_back({"repeated_column", fmt::format("{}; the first is used. {}", cause, mend)});
    return;
  }
}

}  // namespace

Candidates candidates_by_name(const Header& header, const std::vector<std::size_t>& taken) {
  Candidates candidates;
  std::array<int, role_names.size()> ranks{};
  for (std::size_t column = 0; column < header.names.size(); ++column) {
    const auto match = match_column_name(header.names[column]);
    if (!match || match->role == date || std::find(taken.begin(), taken.end(), column) != taken.end()) continue;
    auto& columns = candidates[match->role];
    if (!columns.empty() && match->rank > ranks[match->role]) continue;
    if (match->rank < ranks[match->role]) columns.clear();
    columns.push_back(column);
    ranks[match->role] = match->rank;
  }
  return candidates;
}

Roles assign_roles(const Header& header, Candidates candidates, const SameValues& same, const ReadOptions& options,
                   std::vector<Warning>& warnings) {
  Roles roles;
  for (const auto& [name, column] : options.columns) {
    const auto role =
        static_cast<std::size_t>(std::find(role_names.begin(), role_names.end(), name) - role_names.begin());
    if (role == role_names.size()) {
      throw InputError(
          fmt::format("data.columns has '{}': choose from {}", printable(name), fmt::join(role_names, ", ")));
    }
    if (role < open) continue;
    candidates[role].clear();
    if (column != "none") candidates[role].push_back(header.find(column, "data.columns." + name));
  }
  for (std::size_t role = open; role < role_names.size(); ++role) {
    if (!candidates[role].empty()) roles.column[role] = candidates[role].front();
  }

  for (const Role role : price_roles) {
    if (roles.column[role]) continue;
    throw InputError(fmt::format(
        "no column holds the {0} price{1}: a bar needs open, high, low and close. Give a name or a position from 1 in "
        "data.columns.{0}. {2}",
        role_names[role], !header.names.empty() ? "" : ", by name or by the usual order after the time",
        header.description));
  }
  check_repeated_prices(header, candidates, same, roles, warnings);
  if (options.adjusted && !roles.column[adjusted_close]) {
    throw InputError(fmt::format(
        "data.adjusted needs a column of adjusted closes, such as 'Adj Close'. Name it in data.columns.adjusted_close, "
        "or leave data.adjusted off if the prices are adjusted already. {}",
        header.description));
  }
  for (const std::string& name : options.extra) roles.extra.push_back(header.find(name, "features.extra"));
  return roles;
}

void find_label_columns(const Header& header, const ReadOptions& options, Roles& roles) {
  const auto find = [&](auto is_wanted) -> std::optional<std::size_t> {
    for (std::size_t column = 0; column < header.names.size(); ++column) {
      const bool taken = std::find(roles.column.begin(), roles.column.end(), column) != roles.column.end();
      if (!taken && is_wanted(header.names[column])) return column;
    }
    return std::nullopt;
  };
  roles.series = find([](const std::string& name) { return folded(name) == "series"; });
  if (options.columns.contains("symbol")) return;
  roles.column[symbol] = find(names_symbol);
  if (!roles.column[symbol]) roles.possible_symbol = find(may_name_symbol);
}

void describe_roles(const Header& header, const Roles& roles, const std::function<Content(std::size_t)>& content_of,
                    FileFormat& format) {
  std::set<std::size_t> used(roles.extra.begin(), roles.extra.end());
  for (std::size_t role = 0; role < role_names.size(); ++role) {
    if (!roles.column[role]) continue;
    used.insert(*roles.column[role]);
    format.columns.emplace_back(role_names[role], header.name(*roles.column[role]));
  }
  for (std::size_t column = 0; column < header.width; ++column) {
    const Content content = used.contains(column) ? Content::nothing : content_of(column);
    if (content != Content::nothing) format.unused_columns.push_back(header.name(column));
    // A row number, a time or a symbol's code is no feature.
    const std::string name = column < header.names.size() ? header.names[column] : "";
    const auto match = match_column_name(name);
    if (content != Content::numbers || name.empty() || (match && match->role == date) || names_close_time(name) ||
        names_symbol(name) || may_name_symbol(name) || is_among(folded(name), " index unnamed0 "))
      continue;
    format.unused_numbers.push_back(header.name(column));
  }
}

}  // namespace barq::env::reader
