#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "barq/env/reader.hpp"
#include "reader/csv/time_columns.hpp"
#include "reader/roles.hpp"

namespace barq::env::reader {

/// How to read every row of one file.
struct Layout {
  FileFormat format;
  TimeColumns time;
  Roles roles;
  std::size_t first_data_line = 0;
  std::size_t width = 0;       ///< the most cells that a row may fill
  int padded_decimals = -1;    ///< the count of decimals, when every price shows the same
  std::size_t line_bytes = 0;  ///< a row's rough size in the file
  std::vector<Warning> warnings;
  std::vector<std::string> names;  ///< the header's; empty without one
  bool ticks = false;              ///< then the four prices are the bid, and the spread's column is the ask
};

/// From a table's first bytes. Throws NotATable naming the key that would help.
Layout detect_layout(const TableText& text, const ReadOptions& options);

}  // namespace barq::env::reader
