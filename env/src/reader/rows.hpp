#pragma once

#include <cstdint>
#include <vector>

#include "barq/env/bars.hpp"
#include "columns.hpp"
#include "reader/findings.hpp"
#include "reader/layout.hpp"
#include "reader/lines.hpp"

namespace barq::env::reader {

/// The rows that have a time and four prices, as yet unchecked. A missing volume or spread is NaN.
struct Rows {
  Bars bars;
  std::vector<double> adjusted_close;  ///< empty unless it is to be used
  std::vector<std::uint32_t> line;

  std::size_t size() const { return line.size(); }

  /// Calls `visit` with each array that holds values.
  template <class Visit>
  void for_each_array(Visit visit) {
    for_each_column(bars, visit);
    if (!adjusted_close.empty()) visit(adjusted_close);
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

/// In file order, with the times still as written: `rows.bars.time` is empty.
struct ParsedRows {
  Rows rows;
  std::vector<Stamp> stamps;
};

/// Throws InputError when most rows cannot be read. `expected_rows` sizes the arrays.
ParsedRows parse_rows(LineReader& lines, const Layout& layout, const ReadOptions& options, std::size_t expected_rows,
                      Findings& findings);

}  // namespace barq::env::reader
