#pragma once

#include <cstdint>
#include <limits>
#include <utility>
#include <vector>

#include "barq/env/bars.hpp"
#include "columns.hpp"
#include "reader/clean/findings.hpp"
#include "reader/clean/labels.hpp"
#include "reader/roles.hpp"
#include "reader/stamp.hpp"

namespace barq::env::reader {

/// The rows that have a time and four prices, as yet unchecked. A missing volume or spread is NaN.
struct Rows {
  Bars bars;
  std::vector<double> adjusted_close;  ///< empty when the source has none
  std::vector<std::uint32_t> line;
  std::vector<std::uint32_t> symbol;  ///< see Labels; empty when the source has no such column
  std::vector<std::uint32_t> series;

  std::size_t size() const { return line.size(); }

  /// Calls `visit` with each array that holds values.
  template <class Visit>
  void for_each_array(Visit visit) {
    for_each_column(bars, visit);
    if (!adjusted_close.empty()) visit(adjusted_close);
    if (!symbol.empty()) visit(symbol);
    if (!series.empty()) visit(series);
    visit(line);
  }

  /// Keeps the rows for which `keep(row)` holds. It is asked in order, before any row moves.
  template <class Keep>
  void keep_if(Keep keep) {
    std::vector<bool> kept(size());
    std::size_t count = 0;
    for (std::size_t row = 0; row < size(); ++row) {
      kept[row] = keep(row);
      count += kept[row] ? 1 : 0;
    }
    if (count == size()) return;
    for_each_array([&](auto& values) {
      std::size_t next = 0;
      for (std::size_t row = 0; row < kept.size(); ++row) {
        if (kept[row]) values[next++] = values[row];
      }
      values.resize(count);
    });
  }
};

/// What any parser hands to cleaning. The rows are in the source's order, and `rows.bars.time` is empty.
struct ParsedRows {
  Rows rows;
  std::vector<Stamp> stamps;  ///< the times as written
  FileFormat format;
  Findings findings;
  std::vector<Warning> warnings;
  int padded_decimals = -1;  ///< the count of decimals, when every price shows the same
  bool ticks = false;        ///< then the four prices are the bid, and the spread is the ask
  bool times_are_closes = false;
  bool times_are_instants = false;  ///< on the exporter's own clock, so that even a midnight is not the market's date
  Labels symbols;
  bool symbols_certain = false;  ///< else their column only may name a symbol
  Labels series;
  std::vector<std::pair<std::uint32_t, std::uint32_t>> null_rows;  ///< the line and the symbol; not yet in `findings`

  void add_null_row(std::size_t line, std::string_view symbol_name) {
    null_rows.emplace_back(static_cast<std::uint32_t>(line), symbols.id(symbol_name));
  }
};

inline constexpr std::size_t fewest_rows_for_a_pattern = 10;
inline constexpr double missing_value = std::numeric_limits<double>::quiet_NaN();

/// A column of the source, and the array that its values go to.
struct Target {
  std::size_t column;
  std::string_view role;
  bool needed;  ///< whether a row without it is dropped
  std::vector<double>* values;
};

/// The arrays of `parsed` that a parser must fill, with room for `expected_rows`.
std::vector<Target> bind_columns(const Roles& roles, const ReadOptions& options, std::size_t expected_rows,
                                 ParsedRows& parsed);

/// As Target, for a column of text.
struct LabelTarget {
  std::size_t column;
  Labels* labels;
  std::vector<std::uint32_t>* values;
};

std::vector<LabelTarget> bind_labels(const Roles& roles, const std::vector<std::string>& names, ParsedRows& parsed);

/// For a column that turned out not to hold what its name says.
void forget_role(FileFormat& format, Role role);

}  // namespace barq::env::reader
