#pragma once

#include <cstdint>
#include <limits>
#include <string>
#include <vector>

#include "barq/env/reader.hpp"

namespace barq::env {

/// Stands for a row without a time. It is NumPy's NaT.
inline constexpr Time missing_time = std::numeric_limits<Time>::min();

struct TextColumn {
  std::string name;
  std::vector<std::string> values;
};

/// Rows held in memory, such as a DataFrame's, in any order and as yet unchecked.
struct Table {
  std::vector<Time> time;                ///< as the wall clock showed it
  std::vector<std::int32_t> utc_offset;  ///< each time's seconds ahead of UTC; empty when the times have no zone
  std::vector<Column> columns;           ///< found by name, as in a file's header. A missing value is NaN
  std::vector<TextColumn> texts;         ///< one of them may name each row's symbol
};

/// Gives the bars that read_bars would give for the same rows in a file. The options that describe text are ignored.
/// Findings count rows from 1. Throws InputError naming `name`, and the row or the column.
BarFile clean_bars(const Table& table, const ReadOptions& options = {}, const std::string& name = "bars");

/// As clean_bars, for any number of symbols: see read_symbols.
std::vector<SymbolFile> clean_symbols(const Table& table, const ReadOptions& options = {},
                                      const std::string& name = "bars");

}  // namespace barq::env
