#include "reader/numbers.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <string>
#include <utility>

#include "reader/text.hpp"

namespace barq::env::reader {
namespace {

/// All of `text`, as C++ spells a finite number.
std::optional<double> read_plain_number(std::string_view text) {
  double value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc{} || end != text.data() + text.size() || !std::isfinite(value)) return std::nullopt;
  return value;
}

/// Digits and a decimal mark, which is what nearly every cell holds.
std::optional<double> read_bare_number(std::string_view text, char decimal) {
  if (text.empty() || !is_digit(text.front())) return std::nullopt;
  if (decimal == '.') return read_plain_number(text);
  std::string swapped(text);
  for (char& c : swapped) c = c == ',' ? '.' : c == '.' ? ',' : c;
  return read_plain_number(swapped);
}

std::string_view without_currency(std::string_view text) {
  // A sign comes before any that is part of it.
  static constexpr std::array<std::string_view, 24> currencies{"USDT", "USD", "EUR", "GBP", "JPY", "CHF", "CNY", "US$",
                                                               "HK$",  "R$",  "A$",  "C$",  "$",   "€",   "£",   "¥",
                                                               "￥",   "₹",   "₽", "₩",   "₺",   "zł",  "元",  "kr"};
  if (text.empty() || (is_digit(text.front()) && is_digit(text.back()))) return text;
  for (const std::string_view currency : currencies) {
    if (take(text, currency)) break;
    if (text.ends_with(currency)) return trim(text.substr(0, text.size() - currency.size()));
  }
  return trim(text);
}

bool take_thousands_mark(std::string_view& text, char decimal) {
  return take(text, decimal == '.' ? "," : ".") || take(text, " ") || take(text, "'") || take(text, "\u2019") ||
         take(text, "\u00A0") || take(text, "\u202F");
}

/// The number as from_chars reads it; empty when thousands marks stand in the wrong places.
std::string without_grouping(std::string_view text, char decimal) {
  std::string plain;
  for (bool first_group = true;; first_group = false) {
    const std::size_t digits = std::min(text.find_first_not_of("0123456789"), text.size());
    plain += text.substr(0, digits);
    text.remove_prefix(digits);
    if (!take_thousands_mark(text, decimal)) {
      if (!first_group && digits != 3) return {};
      break;
    }
    // India groups by two above the thousands.
    if (digits > 3 || digits < (first_group ? 1U : 2U) || plain.front() == '0') return {};
  }
  if (take(text, {&decimal, 1})) plain += '.';
  return plain.empty() ? plain : plain.append(text);
}

}  // namespace

std::optional<double> parse_number(std::string_view text, char decimal) {
  if (const auto value = read_bare_number(text, decimal)) return value;
  if (const auto narrow = narrowed(text)) return parse_number(*narrow, decimal);
  if (std::none_of(text.begin(), text.end(), is_digit)) return std::nullopt;

  const auto take_minus = [&] { return take(text, "-") || take(text, "\u2212"); };
  bool negative = text.size() > 2 && text.front() == '(' && text.back() == ')';
  if (negative) text = text.substr(1, text.size() - 2);
  if (!take(text, "'")) take(text, "+");
  negative = negative || take_minus();
  text = without_currency(text);
  negative = negative || take_minus();
  if (!negative && text.ends_with('-')) {
    negative = true;
    text.remove_suffix(1);
  }

  const auto value = read_plain_number(without_grouping(text, decimal));
  return value && negative ? -*value : value;
}

std::optional<double> parse_quantity(std::string_view text, char decimal) {
  if (const auto value = parse_number(text, decimal)) return value;
  static constexpr std::array<std::pair<std::string_view, double>, 10> suffixes{{{"K", 1e3},
                                                                                 {"k", 1e3},
                                                                                 {"M", 1e6},
                                                                                 {"m", 1e6},
                                                                                 {"B", 1e9},
                                                                                 {"b", 1e9},
                                                                                 {"T", 1e12},
                                                                                 {"万", 1e4},
                                                                                 {"亿", 1e8},
                                                                                 {"%", 0.01}}};
  for (const auto& [suffix, factor] : suffixes) {
    if (!text.ends_with(suffix)) continue;
    const auto value = parse_number(trim(text.substr(0, text.size() - suffix.size())), decimal);
    if (value && std::isfinite(*value * factor)) return *value * factor;
  }
  return std::nullopt;
}

bool is_null(std::string_view text) {
  static constexpr std::array<std::string_view, 8> words{"", "null", "nan", "na", "none", "nil", "nat", "nd"};
  return std::find(words.begin(), words.end(), folded(text)) != words.end();
}

char proven_decimal_mark(std::string_view text) {
  if (text.find_first_of(".,") == std::string_view::npos) return 0;
  const bool with_point = parse_quantity(text, '.').has_value();
  const bool with_comma = parse_quantity(text, ',').has_value();
  if (with_point == with_comma) return 0;
  return with_point ? '.' : ',';
}

}  // namespace barq::env::reader
