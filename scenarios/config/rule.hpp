#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "config/value.hpp"

namespace barq::scenarios {

/// What values a key takes. Checking, messages, the JSON Schema and the reference are all made from it.
struct Rule {
  enum class Kind { truth, whole, number, choice, text, path, list, record, any_of, key_paths, by_name, reference };

  Kind kind = Kind::text;
  std::string name;  ///< The key, in a field of a record.
  std::string help;
  bool required = false;

  double min = 0;  ///< Of a number, or of a list's length.
  double max = 0;
  bool open_min = false;
  bool open_max = false;

  std::vector<std::string> words;  ///< A choice's words, and the enumerator of each.
  std::vector<int> codes;
  std::string form;  ///< Words for the value in messages, where the kind does not say enough.

  std::vector<Rule> parts;  ///< A list's item, a record's fields, or the alternatives.
  bool single = false;      ///< A record that takes exactly one of its fields, or a list that takes a bare item.
  bool distinct = false;    ///< A list without repeats.
  const Rule& (*target)() = nullptr;

  bool takes_auto = false;
  bool takes_null = false;

  /// Also takes `auto`, which leaves an optional field unset and any other at zero or empty.
  Rule or_auto() const;
  /// Also takes `null`, or `none`, likewise.
  Rule or_null() const;
  /// Leaves out the least, or the greatest, number.
  Rule above_min() const;
  Rule below_max() const;
  Rule without_repeats() const;
  /// As a field of a record.
  Rule named(std::string key, bool is_required = false) const;

  const Rule* field(std::string_view key) const;
};

namespace rules {

Rule truth();
Rule whole(std::uint64_t min, std::uint64_t max);
Rule number(double min, double max);
/// Any text, or one whose `form`, such as "a date", the key's own reader checks.
Rule text(std::string form = "text");
/// Made absolute from the folder of the scenario.
Rule path();
Rule list(Rule item, std::size_t min, std::size_t max);
/// A list, or one item by itself.
Rule one_or_list(const Rule& item, std::size_t max);
Rule record(std::vector<Rule> fields);
Rule one_field_of(std::vector<Rule> fields);
Rule any_of(std::vector<Rule> alternatives);
/// A mapping from key paths to values of one rule, which the key's own reader checks.
Rule key_paths(Rule entry);
/// A mapping from the user's own names, which may hold dots, to records of one rule.
Rule by_name(std::string form, Rule entry);
/// For a rule that holds itself. `form` names it in messages and in the schema.
Rule reference(std::string form, const Rule& (*target)());
/// A choice whose field holds the word itself.
Rule words(std::vector<std::string> allowed);

/// `choice<Colour>({{"red", Colour::red}, {"blue", Colour::blue}})`.
template <typename Enum>
Rule choice(std::initializer_list<std::pair<const char*, Enum>> options) {
  Rule rule{.kind = Rule::Kind::choice};
  for (const auto& [word, enumerator] : options) {
    rule.words.emplace_back(word);
    rule.codes.push_back(static_cast<int>(enumerator));
  }
  return rule;
}

/// Every enumerator, by the names that `names_of(Enum)` gives in the enum's order.
template <typename Enum>
Rule choice() {
  Rule rule{.kind = Rule::Kind::choice};
  for (const std::string_view word : names_of(Enum{})) {
    rule.codes.push_back(static_cast<int>(rule.words.size()));
    rule.words.emplace_back(word);
  }
  return rule;
}

}  // namespace rules

/// "a number from 0 to 1, or auto".
std::string describe(const Rule& rule);

/// "agent" and "gamma" give "agent.gamma".
std::string join_path(const std::string& path, const std::string& key);

}  // namespace barq::scenarios
