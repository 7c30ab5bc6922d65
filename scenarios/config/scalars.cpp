#include "config/scalars.hpp"

#include <fmt/format.h>

#include <cctype>
#include <charconv>
#include <cmath>

#include "config/spelling.hpp"

namespace barq::scenarios {
namespace {

template <typename Number>
std::optional<Number> read_whole_text(std::string_view text) {
  const auto digit_at = [&](std::size_t i) {
    return i < text.size() && std::isdigit(static_cast<unsigned char>(text[i])) != 0;
  };
  std::string bare;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const bool groups_digits = text[i] == '_' && i > 0 && digit_at(i - 1) && digit_at(i + 1);
    const bool is_plus_sign = text[i] == '+' && i == 0 && !text.starts_with("+-");
    if (!groups_digits && !is_plus_sign) bare += text[i];
  }
  Number number{};
  const char* last = bare.data() + bare.size();
  const auto [end, error] = std::from_chars(bare.data(), last, number);
  if (error != std::errc{} || end != last) return std::nullopt;
  return number;
}

/// YAML 1.1 takes 1e-05 for text, and 1.0e-05 for a number.
std::string with_point_before_exponent(std::string text) {
  const std::size_t exponent = text.find('e');
  if (exponent != std::string::npos && text.find('.') == std::string::npos) text.insert(exponent, ".0");
  return text;
}

}  // namespace

std::optional<bool> truth_from_text(std::string_view text) {
  const std::string word = lower_case(text);
  if (word == "true" || word == "yes" || word == "on") return true;
  if (word == "false" || word == "no" || word == "off") return false;
  return std::nullopt;
}

std::optional<double> number_from_text(std::string_view text) {
  const auto number = read_whole_text<double>(text);
  if (!number || !std::isfinite(*number)) return std::nullopt;
  return *number == 0 ? 0 : *number;
}

std::optional<std::uint64_t> whole_from_text(std::string_view text) {
  if (const auto exact = read_whole_text<std::uint64_t>(text)) return exact;
  const auto number = number_from_text(text);
  if (!number || *number < 0 || *number >= 0x1p53 || *number != std::floor(*number)) return std::nullopt;
  return static_cast<std::uint64_t>(*number);
}

std::string number_text(double number) { return with_point_before_exponent(fmt::format("{}", number)); }

std::string number_text(float number) { return with_point_before_exponent(fmt::format("{}", number)); }

}  // namespace barq::scenarios
