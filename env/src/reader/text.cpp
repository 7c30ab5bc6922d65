#include "reader/text.hpp"

#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <memory>
#include <span>

namespace barq::env::reader {
namespace {

using Code = utf8proc_int32_t;

constexpr Code invalid_code = 0xFFFD;

/// Removes one character. A byte that starts no valid character gives invalid_code.
Code take_code(std::string_view& text) {
  Code code = 0;
  const auto length = utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(text.data()), std::ssize(text), &code);
  text.remove_prefix(length > 0 ? static_cast<std::size_t>(length) : 1);
  return length > 0 ? code : invalid_code;
}

void append_code(std::string& text, Code code) {
  std::array<utf8proc_uint8_t, 4> bytes{};
  text.append(bytes.begin(), bytes.begin() + utf8proc_encode_char(code, bytes.data()));
}

/// A letter or a digit. So is an invalid byte, lest a garbled name pass for the letters that are left of it.
bool is_word_code(Code code) {
  const utf8proc_category_t category = utf8proc_category(code);
  return (category >= UTF8PROC_CATEGORY_LU && category <= UTF8PROC_CATEGORY_LO) || category == UTF8PROC_CATEGORY_ND ||
         code == invalid_code;
}

constexpr bool is_blank(Code code) {
  constexpr Code end_of_file = 0x1A;
  return code == ' ' || code == '\t' || code == '\r' || code == end_of_file || code == 0xA0 || code == 0x202F ||
         code == 0x3000 || code == 0x200B || code == 0xFEFF;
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
  constexpr auto folding =
      static_cast<utf8proc_option_t>(UTF8PROC_DECOMPOSE | UTF8PROC_COMPAT | UTF8PROC_CASEFOLD | UTF8PROC_STRIPMARK);
  std::vector<std::string> words;
  std::array<Code, 18> parts{};  // Unicode's longest decomposition
  bool in_word = false;
  for (Code previous = ' '; !text.empty();) {
    const Code code = take_code(text);
    if (previous >= 'a' && previous <= 'z' && code >= 'A' && code <= 'Z') in_word = false;
    // By way of upper case, the Turkish dotless i becomes an i.
    const auto count =
        utf8proc_decompose_char(utf8proc_toupper(code), parts.data(), std::ssize(parts), folding, nullptr);
    for (const Code part : std::span(parts.begin(), parts.begin() + std::clamp<std::ptrdiff_t>(count, 0, 18))) {
      const bool kept = is_word_code(part);
      if (kept && !in_word) words.emplace_back();
      if (kept) append_code(words.back(), part);
      in_word = kept;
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

std::optional<std::string> narrowed(std::string_view text) {
  if (text.find('\xEF') == std::string_view::npos) return std::nullopt;
  utf8proc_uint8_t* mapped = nullptr;
  const auto length = utf8proc_map(reinterpret_cast<const utf8proc_uint8_t*>(text.data()), std::ssize(text), &mapped,
                                   static_cast<utf8proc_option_t>(UTF8PROC_COMPOSE | UTF8PROC_COMPAT));
  const std::unique_ptr<utf8proc_uint8_t, decltype(&std::free)> owner(mapped, std::free);
  if (length < 0) return std::nullopt;
  std::string result(mapped, mapped + length);
  return result == text ? std::nullopt : std::optional(std::move(result));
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
    const Code code = take_code(text);
    append_code(result, utf8proc_category(code) == UTF8PROC_CATEGORY_CC ? ' ' : code);
  }
  return text.empty() ? result : result + "...";
}

}  // namespace barq::env::reader
