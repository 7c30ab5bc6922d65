#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace barq::env::reader {

/// The columns of a table, as options and messages name them.
struct Header {
  std::vector<std::string> names;  ///< empty when the columns have none
  std::size_t width = 0;
  std::string description;  ///< for messages: the names, or the first row

  /// A column's name, else its position from 1.
  std::string name(std::size_t column) const;

  /// The column with this name or position. Throws InputError naming `key`.
  std::size_t find(const std::string& wanted, std::string_view key) const;
};

}  // namespace barq::env::reader
