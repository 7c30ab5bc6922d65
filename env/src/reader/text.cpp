#include "reader/text.hpp"

#include <algorithm>
#include <array>

namespace barq::env::reader {
namespace {

constexpr char32_t invalid_code = 0xFFFD;

/// Removes one character. A byte that starts no valid character gives invalid_code.
char32_t take_code(std::string_view& text) {
  const auto lead = static_cast<unsigned char>(text.front());
  text.remove_prefix(1);
  if (lead < 0x80) return lead;
  const std::size_t more = lead >= 0xF0 ? 3 : lead >= 0xE0 ? 2 : 1;
  if (lead < 0xC2 || lead > 0xF4 || text.size() < more) return invalid_code;
  char32_t code = lead & (0x3FU >> more);
  for (const char byte : text.substr(0, more)) {
    if ((byte & 0xC0) != 0x80) return invalid_code;
    code = code << 6U | (static_cast<unsigned char>(byte) & 0x3FU);
  }
  constexpr std::array<char32_t, 4> smallest{0, 0x80, 0x800, 0x10000};
  if (code < smallest[more] || code > 0x10FFFF || (code >= 0xD800 && code < 0xE000)) return invalid_code;
  text.remove_prefix(more);
  return code;
}

void append_code(std::string& text, char32_t code) {
  const unsigned more = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
  constexpr std::array<unsigned, 4> lead{0, 0xC0, 0xE0, 0xF0};
  text += static_cast<char>(lead[more] | code >> (6 * more));
  for (unsigned left = more; left-- > 0;) text += static_cast<char>(0x80U | (code >> (6 * left) & 0x3FU));
}

/// The lower-case base letter of a character, or 0 for punctuation.
char32_t fold_code(char32_t code) {
  // U+00C0 to U+017F.
  constexpr std::string_view latin =
      "aaaaaaaceeeeiiiidnoooooxouuuuypsaaaaaaaceeeeiiiidnooooo-ouuuuypy"
      "aaaaaaccccccccddddeeeeeeeeeegggggggghhhhiiiiiiiiiiiijjkkklllllll"
      "lllnnnnnnnnnoooooooorrrrrrssssssssttttttuuuuuuuuuuuuwwyyyzzzzzzs";
  static_assert(latin.size() == 0x180 - 0xC0);
  if (code > 0xFF00 && code < 0xFF5F) code -= 0xFEE0;  // full-width forms
  if (code >= 0xC0 && code < 0x180) code = static_cast<char32_t>(latin[code - 0xC0]);
  if ((code >= 'A' && code <= 'Z') || (code >= 0x410 && code < 0x430)) return code + 0x20;  // Latin, Cyrillic
  if (code < 0xC0) return is_letter(static_cast<char>(code)) || is_digit(static_cast<char>(code)) ? code : 0;
  return (code >= 0x2000 && code < 0x3040) || code == 0xFEFF ? 0 : code;
}

/// The position of the quote that closes the one at the start of `text`.
std::size_t closing_quote(std::string_view text) {
  std::size_t at = text.find('"', 1);
  while (at != std::string_view::npos && text.substr(at).starts_with("\"\"")) at = text.find('"', at + 2);
  return at;
}

constexpr bool is_visible(char c) { return c > ' ' && c < 0x7F; }

constexpr bool is_blank(char32_t code) {
  constexpr char32_t end_of_file = 0x1A;
  return code == ' ' || code == '\t' || code == '\r' || code == end_of_file || code == 0xA0 || code == 0x202F ||
         code == 0x3000 || code == 0x200B || code == 0xFEFF;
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

std::string_view trim(std::string_view text) {
  while (!text.empty() && !is_visible(text.front())) {
    std::string_view rest = text;
    if (!is_blank(take_code(rest))) break;
    text = rest;
  }
  while (!text.empty() && !is_visible(text.back())) {
    std::size_t start = text.size() - 1;
    while (start > 0 && (text[start] & 0xC0) == 0x80) --start;
    std::string_view last = text.substr(start);
    if (!is_blank(take_code(last)) || !last.empty()) break;
    text = text.substr(0, start);
  }
  return text;
}

std::vector<std::string> folded_words(std::string_view text) {
  std::vector<std::string> words;
  char32_t previous = ' ';
  while (!text.empty()) {
    const char32_t code = take_code(text);
    if (code >= 0x300 && code < 0x370) continue;  // a combining accent
    if (const char32_t letter = fold_code(code); letter != 0) {
      const bool camel_hump = previous >= 'a' && previous <= 'z' && code >= 'A' && code <= 'Z';
      if (fold_code(previous) == 0 || camel_hump) words.emplace_back();
      append_code(words.back(), letter);
    }
    previous = code;
  }
  return words;
}

std::string folded(std::string_view text) {
  std::string result;
  for (const std::string& word : folded_words(text)) result += word;
  return result;
}

bool is_utf8(std::string_view text) {
  while (!text.empty()) {
    if (!take(text, "\uFFFD") && take_code(text) == invalid_code) return false;
  }
  return true;
}

std::string printable(std::string_view text, std::size_t longest) {
  std::string result;
  while (!text.empty() && result.size() < longest) {
    const char32_t code = take_code(text);
    append_code(result, code < ' ' || (code >= 0x7F && code < 0xA0) ? U' ' : code);
  }
  return text.empty() ? result : result + "...";
}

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
