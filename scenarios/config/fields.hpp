#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <type_traits>
#include <vector>

#include "config/rule.hpp"
#include "config/value.hpp"

// C++ fields to and from values that their rules have checked.
namespace barq::scenarios {

Value to_value(bool truth);
Value to_value(std::uint32_t whole);
Value to_value(std::uint64_t whole);
Value to_value(float number);
Value to_value(double number);

double as_number(const Value& value);
std::uint64_t as_whole(const Value& value);

/// A choice's enumerator for its word, and the reverse.
int code_of(const Rule& choice, const std::string& word);
const std::string& word_of(const Rule& choice, int code);

/// Whether the value is the rule's `auto` or `null`, and that value.
bool is_unset(const Rule& rule, const Value& value);
Value unset_value(const Rule& rule);

template <typename T>
constexpr bool is_optional_field = false;
template <typename T>
inline constexpr bool is_optional_field<std::optional<T>> = true;
template <typename T>
constexpr bool is_list_field = false;
template <typename T>
inline constexpr bool is_list_field<std::vector<T>> = true;

/// T is a truth value, a number, an enumeration, a string or a path, or an optional or a vector of these.
template <typename T>
T read_field(const Rule& rule, const Value& value) {
  if (is_unset(rule, value)) return T{};
  if constexpr (is_optional_field<T>) {
    return read_field<typename T::value_type>(rule, value);
  } else if constexpr (is_list_field<T>) {
    T items;
    for (const Value& item : value.items) items.push_back(read_field<typename T::value_type>(rule.parts[0], item));
    return items;
  } else if constexpr (std::is_same_v<T, bool>) {
    return value.text == "true";
  } else if constexpr (std::is_enum_v<T>) {
    return static_cast<T>(code_of(rule, value.text));
  } else if constexpr (std::is_integral_v<T>) {
    return static_cast<T>(as_whole(value));
  } else if constexpr (std::is_floating_point_v<T>) {
    return static_cast<T>(as_number(value));
  } else {
    return T(value.text);
  }
}

template <typename T>
Value write_set_field(const Rule& rule, const T& field) {
  if constexpr (is_list_field<T>) {
    Value list = Value::list();
    for (const auto& item : field) list.items.push_back(write_set_field(rule.parts[0], item));
    return list;
  } else if constexpr (std::is_enum_v<T>) {
    return Value::word(word_of(rule, static_cast<int>(field)));
  } else if constexpr (std::is_same_v<T, bool> || std::is_floating_point_v<T>) {
    return to_value(field);
  } else if constexpr (std::is_integral_v<T>) {
    return to_value(static_cast<std::uint64_t>(field));
  } else if constexpr (std::is_same_v<T, std::filesystem::path>) {
    return Value::word(field.string());
  } else {
    return Value::word(field);
  }
}

template <typename T>
Value write_field(const Rule& rule, const T& field) {
  if constexpr (is_optional_field<T>) {
    return field ? write_set_field(rule, *field) : unset_value(rule);
  } else {
    return (rule.takes_auto || rule.takes_null) && field == T{} ? unset_value(rule) : write_set_field(rule, field);
  }
}

}  // namespace barq::scenarios
