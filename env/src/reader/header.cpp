#include "reader/header.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

#include "barq/kernels/error.hpp"
#include "reader/text.hpp"

namespace barq::env::reader {

std::string Header::name(std::size_t column) const {
  return column < names.size() && !names[column].empty() ? printable(names[column])
                                                         : fmt::format("column {}", column + 1);
}

std::size_t Header::find(const std::string& wanted, std::string_view key) const {
  auto found = std::find(names.begin(), names.end(), wanted);
  if (const std::string letters = folded(wanted); found == names.end() && !letters.empty()) {
    found = std::find_if(names.begin(), names.end(), [&](const std::string& cell) { return folded(cell) == letters; });
  }
  if (found != names.end()) return static_cast<std::size_t>(found - names.begin());
  std::size_t position = 0;
  const char* const end = wanted.data() + wanted.size();
  if (std::from_chars(wanted.data(), end, position).ptr == end && position >= 1 && position <= width)
    return position - 1;
  throw InputError(fmt::format("{} names the column '{}', which the file lacks: give a name or a position from 1. {}",
                               key, printable(wanted), description));
}

}  // namespace barq::env::reader
