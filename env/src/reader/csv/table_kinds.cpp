#include "reader/csv/table_kinds.hpp"

#include <algorithm>
#include <set>

namespace barq::env::reader {
namespace {

/// How many roles a row names; 0 unless it names a price.
std::size_t header_score(const Cells& cells, const ReadOptions& options) {
  std::set<std::string> wanted;
  for (const auto& [role, name] : options.columns) wanted.insert(folded(name));
  std::set<Role> roles;
  std::size_t chosen = 0;
  for (const std::string_view cell : cells) {
    if (cell.empty() || any_number(cell)) continue;
    if (const auto match = match_column_name(cell)) {
      roles.insert(match->role);
    } else {
      chosen += wanted.count(folded(cell));
    }
  }
  const bool names_a_price = roles.lower_bound(open) != roles.upper_bound(close);
  return names_a_price || chosen > 0 ? roles.size() + chosen : 0;
}

std::optional<std::size_t> find_bar_header(std::span<const SampleRow> rows, const ReadOptions& options) {
  std::optional<std::size_t> header;
  std::size_t best_score = 0;
  for (std::size_t row = 0; row < rows.size(); ++row) {
    const std::size_t score = header_score(rows[row].cells, options);
    if (score < 4 && has_four_numbers(rows[row].cells)) break;
    // A title may name a price as well, but has fewer cells than the rows below it.
    const bool wide = row + 1 < rows.size() && filled_width(rows[row].cells) >= filled_width(rows[row + 1].cells);
    if (score > best_score && (score >= 3 || (wide && (score >= 2 || !options.columns.empty())))) {
      best_score = score;
      header = row;
    }
  }
  return header;
}

bool has_a_number(const Cells& cells) {
  return std::any_of(cells.begin(), cells.end(), [](std::string_view cell) { return any_number(cell).has_value(); });
}

std::optional<std::size_t> find_tick_header(std::span<const SampleRow> rows) {
  for (std::size_t row = 0; row < rows.size() && !has_a_number(rows[row].cells); ++row) {
    const Cells& cells = rows[row].cells;
    if (find_quote(cells, "bid") && names_role(cells, date) && !names_role(cells, open)) return row;
  }
  return std::nullopt;
}

}  // namespace

bool has_four_numbers(const Cells& cells) {
  int numbers = 0;
  return std::any_of(cells.begin(), cells.end(),
                     [&](std::string_view cell) { return any_number(cell) && ++numbers == 4; });
}

TableKind bar_table(const ReadOptions& options) {
  return {5, has_four_numbers, [&options](std::span<const SampleRow> rows) { return find_bar_header(rows, options); }};
}

TableKind tick_table() { return {2, has_a_number, find_tick_header}; }

std::optional<std::size_t> find_quote(const Cells& header, const std::string& side) {
  for (std::size_t column = 0; column < header.size(); ++column) {
    const std::string name = folded(header[column]);
    if (name == side || name == side + "price") return column;
  }
  return std::nullopt;
}

bool names_role(const Cells& header, Role role) {
  return std::any_of(header.begin(), header.end(), [&](std::string_view cell) {
    const auto match = match_column_name(cell);
    return match && match->role == role;
  });
}

}  // namespace barq::env::reader
