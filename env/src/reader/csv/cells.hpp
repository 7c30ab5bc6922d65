#pragma once

#include <string_view>
#include <vector>

namespace barq::env::reader {

using Cells = std::vector<std::string_view>;

/// The trimmed, unquoted cells of a line. A separator of ' ' stands for any run of blanks.
void split_cells(std::string_view line, char separator, Cells& cells);

/// The count of cells up to the last that is not empty.
std::size_t filled_width(const Cells& cells);

inline std::string_view cell_at(const Cells& cells, std::size_t column) {
  return column < cells.size() ? cells[column] : std::string_view{};
}

}  // namespace barq::env::reader
