#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace barq::env::reader {

constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }
constexpr bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }
constexpr bool is_visible(char c) { return c > ' ' && c < 0x7F; }

/// Without blanks at either end: ASCII ones, no-break and zero-width spaces, and byte-order marks.
std::string_view trim(std::string_view text);

/// Removes `prefix` if `text` starts with it.
constexpr bool take(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

/// Whether `word` is one of `words`, each of which stands between spaces.
inline bool is_among(const std::string& word, std::string_view words) {
  return !word.empty() && words.find(' ' + word + ' ') != std::string_view::npos;
}

/// UTF-8 text as words in lower case without accents. Punctuation and a change to upper case start a word.
std::vector<std::string> folded_words(std::string_view text);

/// The folded words run together: "<Adj Close>" gives "adjclose".
std::string folded(std::string_view text);

/// With the full-width characters of East Asian keyboards in ASCII; nothing if there are none.
std::optional<std::string> narrowed(std::string_view text);

bool is_utf8(std::string_view text);

/// Text from a file, made fit for a message: short, valid UTF-8 and free of control characters.
std::string printable(std::string_view text, std::size_t longest = 60);

}  // namespace barq::env::reader
