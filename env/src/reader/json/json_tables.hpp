#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "reader/json/json_tree.hpp"

namespace barq::env::reader {

struct JsonTable {
  std::string name;                 ///< its key, or that of what holds it
  std::vector<std::string> header;  ///< empty for rows that are bare arrays
  std::size_t rows = 0;
  std::function<std::vector<std::string_view>(std::size_t)> row;
};

/// At any depth: arrays of rows, objects of rows by time, and objects of columns. They point into `tree`.
std::vector<JsonTable> find_json_tables(const JsonTree& tree);

/// As lines of cells, so that JSON is read as CSV is. It points to `table`.
TableText as_text(const JsonTable& table, const std::string& name);

}  // namespace barq::env::reader
