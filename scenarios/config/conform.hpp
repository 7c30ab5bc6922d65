#pragma once

#include <string>
#include <string_view>

#include "config/rule.hpp"
#include "config/value.hpp"

namespace barq::scenarios {

/// Checks values from one source against the rules under `root`.
class Conformer {
 public:
  Conformer(const Rule& root, const Source& source) : root_(root), source_(source) {}

  /// The value in its one spelling: numbers and truth values plain, words as the rule has them, paths absolute.
  Value conform(const Rule& rule, const Value& value, const std::string& path) const;

  /// The document that sets only the key at `path`: "agent.gamma" and 0.5 give {agent: {gamma: 0.5}}.
  Value nest(std::string_view path, Value value) const;

  /// The rule of the key at `path`. `line` is for the refusal of an unknown key.
  const Rule& rule_at(std::string_view path, int line) const;

 private:
  struct Step {
    std::string key;
    const Rule* rule;
  };

  std::vector<Step> steps_to(std::string_view path, int line) const;
  Value conform_kind(const Rule& rule, const Value& value, const std::string& path) const;
  Value conform_list(const Rule& rule, const Value& value, const std::string& path) const;
  Value conform_record(const Rule& rule, const Value& value, const std::string& path) const;
  Value conform_by_name(const Rule& rule, const Value& value, const std::string& path) const;
  [[noreturn]] void refuse_value(const Rule& rule, const Value& value, const std::string& path) const;
  [[noreturn]] void refuse_key(const Rule& record, const std::string& path, const std::string& key, int line) const;

  const Rule& root_;
  const Source& source_;
};

}  // namespace barq::scenarios
