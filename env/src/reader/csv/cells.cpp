#include "reader/csv/cells.hpp"

#include "reader/text.hpp"

namespace barq::env::reader {
namespace {

/// The position of the quote that closes the one at the start of `text`.
std::size_t closing_quote(std::string_view text) {
  std::size_t at = text.find('"', 1);
  while (at != std::string_view::npos && text.substr(at).starts_with("\"\"")) at = text.find('"', at + 2);
  return at;
}

void split_once(std::string_view line, char separator, Cells& cells) {
  const auto is_separator = [separator](char c) { return c == separator || (separator == ' ' && c == '\t'); };
  cells.clear();
  const char* at = line.data();
  const char* const end = at + line.size();
  while (true) {
    while (at != end && (*at == ' ' || (separator == ' ' && *at == '\t'))) ++at;
    const char* const start = at;
    // A spreadsheet protects text as ="...".
    const char* const quote = at != end && *at == '=' ? at + 1 : at;
    const std::size_t close = quote != end && *quote == '"' ? closing_quote({quote, end}) : std::string_view::npos;
    if (close != std::string_view::npos) at = quote + close + 1;
    const char* const after_quote = at;
    while (at != end && !is_separator(*at)) ++at;

    const bool quoted = close != std::string_view::npos && trim({after_quote, at}).empty();
    const std::string_view cell = quoted ? std::string_view(quote + 1, close - 1) : std::string_view(start, at);
    cells.push_back(cell.empty() || (is_visible(cell.front()) && is_visible(cell.back())) ? cell : trim(cell));
    if (at == end) return;
    ++at;
  }
}

}  // namespace

void split_cells(std::string_view line, char separator, Cells& cells) {
  split_once(line, separator, cells);
  // A spreadsheet that expected another separator saves each whole line as one quoted cell.
  if (line.starts_with('"') && filled_width(cells) == 1) split_once(cells.front(), separator, cells);
}

std::size_t filled_width(const Cells& cells) {
  std::size_t width = cells.size();
  while (width > 0 && cells[width - 1].empty()) --width;
  return width;
}

}  // namespace barq::env::reader
