#include "base/csv_text.hpp"

#include <charconv>
#include <cmath>

namespace barq::base {
namespace {

bool reads_as_number(std::string_view text) {
  double value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  return error == std::errc{} && end == text.data() + text.size() && std::isfinite(value);
}

}  // namespace

std::string csv_text(std::string_view text, std::string_view quoted_for) {
  std::string cell = text.find_first_of("=+-@\t\r") == 0 && !reads_as_number(text) ? "'" : "";
  for (const char letter : text) cell.append(letter == '"' ? 2 : 1, letter);
  return !quoted_for.empty() && text.find_first_of(quoted_for) == std::string_view::npos ? cell : '"' + cell + '"';
}

}  // namespace barq::base
