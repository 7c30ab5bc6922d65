#include "report/page_data.hpp"

#include <fmt/format.h>

#include <charconv>
#include <cmath>
#include <nlohmann/json.hpp>

namespace barq::scenarios {
namespace {

/// nlohmann's own dump would now and then give 17 digits for a number that has 6, and ".0" after every whole one.
void append_json(std::string& out, const nlohmann::json& value) {
  if (value.is_number_float() && std::isfinite(value.get<double>())) {
    fmt::format_to(std::back_inserter(out), "{}", value.get<double>());
  } else if (value.is_structured()) {
    out += value.is_array() ? '[' : '{';
    for (auto entry = value.begin(); entry != value.end(); ++entry) {
      if (entry != value.begin()) out += ',';
      if (value.is_object()) out += script_json(entry.key()) + ':';
      append_json(out, *entry);
    }
    out += value.is_array() ? ']' : '}';
  } else if (value.is_number_integer()) {
    out += std::to_string(value.get<std::int64_t>());
  } else {
    for (const char c : value.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace)) {
      out += c == '<' ? std::string_view("\\u003c") : std::string_view(&c, 1);
    }
  }
}

}  // namespace

nlohmann::json short_number(std::optional<double> value, int digits) {
  if (!value || !std::isfinite(*value)) return nullptr;
  // Large sums keep their cents.
  const bool large = std::abs(*value) >= std::pow(10.0, digits - 2) && std::abs(*value) < 1e9;
  const std::string text = large ? fmt::format("{:.2f}", *value) : fmt::format("{:.{}g}", *value, digits);
  double rounded = 0;
  std::from_chars(text.data(), text.data() + text.size(), rounded);
  return rounded;
}

nlohmann::json short_numbers(std::span<const double> values, int digits) {
  nlohmann::json list = nlohmann::json::array();
  for (const double value : values) list.push_back(short_number(value, digits));
  return list;
}

std::string script_json(const nlohmann::json& value) {
  std::string text;
  append_json(text, value);
  return text;
}

std::string short_text(const std::string& text, std::size_t most) {
  return text.size() <= most ? text : text.substr(0, most) + "...";
}

}  // namespace barq::scenarios
