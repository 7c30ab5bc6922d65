#pragma once

#include <cstddef>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace barq::scenarios {

constexpr std::size_t max_yaml_bytes = std::size_t{256} << 10;
constexpr std::size_t max_yaml_depth = 32;
constexpr std::size_t max_yaml_aliases = 100;
constexpr std::size_t max_yaml_values = 50'000;

/// A piece of a YAML document.
struct Value {
  /// `plain` is a scalar written bare: a number or a truth value, or any unquoted scalar that no rule has seen yet.
  enum class Kind { null, plain, text, list, mapping };

  Kind kind = Kind::null;
  std::string text;
  std::vector<Value> items;  ///< A list's items or a mapping's entries.
  std::string name;          ///< The key, in an entry of a mapping.
  int line = 0;              ///< From 1.
  bool partial = false;      ///< A mapping that stands for a step of a key path, and so leaves other entries alone.

  static Value word(std::string text) { return {.kind = Kind::text, .text = std::move(text)}; }
  static Value list() { return {.kind = Kind::list}; }
  static Value mapping() { return {.kind = Kind::mapping}; }
  /// A mapping with one entry.
  static Value mapping(std::string name, Value entry);

  bool is_null() const { return kind == Kind::null; }
  bool is_scalar() const { return kind == Kind::plain || kind == Kind::text; }
  /// In a value that a rule has checked, tells a number or a truth value from a word.
  bool is_plain() const { return kind == Kind::plain; }
  bool is_list() const { return kind == Kind::list; }
  bool is_mapping() const { return kind == Kind::mapping; }

  /// A mapping's entry, or null.
  const Value* find(std::string_view key) const;
  /// Appends an entry to a mapping.
  Value& add(std::string key, Value entry);
};

/// Where YAML came from.
struct Source {
  std::string name;              ///< A file's name, or an option as it was typed.
  bool is_file = false;          ///< Whether messages give lines.
  std::filesystem::path folder;  ///< Where relative paths start; empty is the working directory.

  /// "demo.yaml, line 3".
  std::string place(int line) const;
  /// Throws an InputError that starts with the place.
  [[noreturn]] void refuse(int line, const std::string& problem) const;
};

/// One document within the limits above, with its aliases expanded. A repeated key is refused.
Value parse_yaml(std::string_view yaml, const Source& source);

/// YAML on one line.
std::string flow_yaml(const Value& value);
/// A mapping as a YAML document.
std::string block_yaml(const Value& mapping);
std::string to_json(const Value& value);

/// The user's text made fit for a message: shortened, and with control characters spelled out.
std::string excerpt(std::string_view text);

}  // namespace barq::scenarios
