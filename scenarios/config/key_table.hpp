#pragma once

#include <functional>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "config/fields.hpp"
#include "config/rule.hpp"
#include "config/scenario.hpp"
#include "config/value.hpp"

/// Names a field of Scenario: `BARQ_FIELD(features.window)`.
// NOLINTNEXTLINE(bugprone-macro-parentheses)
#define BARQ_FIELD(member) (+[](Scenario& scenario) { return &scenario.member; })

namespace barq::scenarios {

/// Where each key was last set, by its path.
using Places = std::map<std::string, std::string>;

/// Every scenario key: its rule, its help and its field. The files in keys/ fill it, in the order of the reference.
/// A key's default is its field's.
class KeyTable {
 public:
  /// Gets a value that has passed the key's rule. An InputError from it gains the place and the key.
  using Read = std::function<void(Scenario&, const Value&)>;
  using ReadFrom = std::function<void(Scenario&, const Value&, const Source&)>;
  using Write = std::function<Value(const Scenario&)>;
  /// Throws InputError. The message gains the place of the first key whose path it holds.
  using Check = void (*)(const Scenario&);

  void section(const std::string& path, std::string help);

  /// A section that is absent unless the scenario names it. Its keys are written only when it is there.
  template <typename T>
  void optional_section(const std::string& path, std::optional<T>* (*field)(Scenario&), const std::string& help) {
    switched_section(
        path, help,
        [field](Scenario& scenario, const Value& value) {
          *field(scenario) = value.is_null() ? std::nullopt : std::optional(field(scenario)->value_or(T{}));
        },
        [field](const Scenario& scenario) { return look(field, scenario) ? Value::mapping() : Value{}; });
  }
  /// The same, where `read` makes the section present or absent and `write` gives a mapping or null.
  void switched_section(const std::string& path, std::string help, const Read& read, Write write);

  /// A key held in one field; fields.hpp lists the types.
  template <typename T>
  void add(const std::string& path, T* (*field)(Scenario&), const Rule& rule, std::string help) {
    add(
        path, rule, std::move(help),
        [field, rule](Scenario& scenario, const Value& value) { *field(scenario) = read_field<T>(rule, value); },
        [field, rule](const Scenario& scenario) { return write_field(rule, look(field, scenario)); });
  }
  /// A key with its own reader and writer.
  void add(const std::string& path, Rule rule, std::string help, const Read& read, Write write);
  /// The same, for a reader that names the places of its own refusals.
  void add_sourced(const std::string& path, Rule rule, std::string help, ReadFrom read, Write write);

  /// Refuses a mapping that gives both of these keys of one section.
  void exclusive(std::string path, std::string other) { exclusive_.emplace_back(std::move(path), std::move(other)); }
  /// Adds a rule that spans keys.
  void require(Check check) { checks_.push_back(check); }

  /// Gives a key a default that depends on other keys. Loading calls `derive` last, unless the key was set.
  void derive_default(const std::string& path, void (*derive)(Scenario&)) { derived_.emplace_back(path, derive); }

  /// Says what the key was in format 1, as YAML: `in_format_1("agent.forecast", "false")`. Every key needs it whose
  /// default has changed since, or whose default does not behave as format 1 did without the key.
  void in_format_1(std::string path, std::string yaml) { format_1_.emplace_back(std::move(path), std::move(yaml)); }

  const Rule& root() const { return root_; }
  const std::vector<Check>& checks() const { return checks_; }
  bool is_section(const std::string& path) const { return path.empty() || bindings_.at(path).is_section; }

  /// Checks a mapping of keys and sets them.
  void apply(Scenario& scenario, const Value& document, const Source& source, Places* places = nullptr) const;
  /// Gives the keys that are not in `places` their format's defaults, and then the derived ones.
  void apply_defaults(Scenario& scenario, const Places& places) const;
  /// Every key with its value.
  Value document(const Scenario& scenario) const { return write_key(scenario, root_, ""); }
  /// One key or section. The sections above it must be present.
  Value write_key(const Scenario& scenario, const Rule& rule, const std::string& path) const;

 private:
  struct Binding {
    bool is_section = false;
    ReadFrom read;
    Write write;
  };

  template <typename T>
  static const T& look(T* (*field)(Scenario&), const Scenario& scenario) {
    return *field(const_cast<Scenario&>(scenario));
  }

  void apply_section(Scenario& scenario, const Rule& rule, const Value& mapping, const std::string& path,
                     const Source& source, Places* places) const;

  Rule root_ = rules::record({});
  std::map<std::string, Binding> bindings_;
  std::vector<std::pair<std::string, std::string>> exclusive_;
  std::vector<std::pair<std::string, void (*)(Scenario&)>> derived_;
  std::vector<std::pair<std::string, std::string>> format_1_;
  std::vector<Check> checks_;
};

const KeyTable& key_table();

void add_seed_keys(KeyTable& keys);
void add_data_keys(KeyTable& keys);
void add_synthetic_keys(KeyTable& keys);
void add_split_keys(KeyTable& keys);
void add_feature_keys(KeyTable& keys);
void add_market_keys(KeyTable& keys);
void add_symbol_keys(KeyTable& keys);
void add_agent_keys(KeyTable& keys);
void add_network_keys(KeyTable& keys);
void add_training_keys(KeyTable& keys);
void add_run_keys(KeyTable& keys);
void add_pretrain_keys(KeyTable& keys);
void add_verdict_keys(KeyTable& keys);
void add_tune_keys(KeyTable& keys);

}  // namespace barq::scenarios
