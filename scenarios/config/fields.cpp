#include "config/fields.hpp"

#include <algorithm>

#include "config/scalars.hpp"

namespace barq::scenarios {

Value to_value(bool truth) { return {.kind = Value::Kind::plain, .text = truth ? "true" : "false"}; }
Value to_value(std::uint32_t whole) { return to_value(std::uint64_t{whole}); }
Value to_value(std::uint64_t whole) { return {.kind = Value::Kind::plain, .text = std::to_string(whole)}; }
Value to_value(float number) { return {.kind = Value::Kind::plain, .text = number_text(number)}; }
Value to_value(double number) { return {.kind = Value::Kind::plain, .text = number_text(number)}; }

double as_number(const Value& value) { return number_from_text(value.text).value(); }

std::uint64_t as_whole(const Value& value) { return whole_from_text(value.text).value(); }

int code_of(const Rule& choice, const std::string& word) {
  return choice.codes.at(std::find(choice.words.begin(), choice.words.end(), word) - choice.words.begin());
}

const std::string& word_of(const Rule& choice, int code) {
  return choice.words.at(std::find(choice.codes.begin(), choice.codes.end(), code) - choice.codes.begin());
}

bool is_unset(const Rule& rule, const Value& value) {
  return value.is_null() || (rule.takes_auto && value.text == "auto");
}

Value unset_value(const Rule& rule) { return rule.takes_auto ? Value::word("auto") : Value{}; }

}  // namespace barq::scenarios
