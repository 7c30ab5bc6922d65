#include "config/key_table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>

#include "barq/kernels/error.hpp"
#include "config/conform.hpp"

namespace barq::scenarios {
namespace {

Rule& section_at(Rule& root, const std::string& path) {
  if (path.empty()) return root;
  const std::size_t dot = path.rfind('.');
  Rule& parent = section_at(root, dot == std::string::npos ? "" : path.substr(0, dot));
  for (Rule& field : parent.parts) {
    if (field.name == path.substr(dot + 1)) return field;
  }
  throw std::logic_error("The section " + path + " must be added before its keys.");
}

KeyTable::ReadFrom naming_place(const std::string& path, const KeyTable::Read& read) {
  return [path, read](Scenario& scenario, const Value& value, const Source& source) {
    try {
      read(scenario, value);
    } catch (const InputError& error) {
      const std::string problem = error.what();
      source.refuse(value.line, problem.starts_with(path) ? problem : path + ": " + problem);
    }
  };
}

KeyTable make_key_table() {
  KeyTable keys;
  for (const auto add :
       {add_seed_keys, add_data_keys, add_split_keys, add_feature_keys, add_market_keys, add_agent_keys,
        add_network_keys, add_training_keys, add_run_keys, add_pretrain_keys, add_verdict_keys, add_tune_keys}) {
    add(keys);
  }
  return keys;
}

}  // namespace

void KeyTable::section(const std::string& path, std::string help) {
  add_sourced(path, rules::record({}), std::move(help), nullptr, nullptr);
  bindings_.at(path).is_section = true;
}

void KeyTable::switched_section(const std::string& path, std::string help, const Read& read, Write write) {
  add(path, rules::record({}).or_null(), std::move(help), read, std::move(write));
  bindings_.at(path).is_section = true;
}

void KeyTable::add(const std::string& path, Rule rule, std::string help, const Read& read, Write write) {
  add_sourced(path, std::move(rule), std::move(help), naming_place(path, read), std::move(write));
}

void KeyTable::add_sourced(const std::string& path, Rule rule, std::string help, ReadFrom read, Write write) {
  if (!bindings_.emplace(path, Binding{false, std::move(read), std::move(write)}).second) {
    throw std::logic_error("The key " + path + " is added twice.");
  }
  const std::size_t dot = path.rfind('.');
  rule.name = path.substr(dot + 1);
  rule.help = std::move(help);
  section_at(root_, dot == std::string::npos ? "" : path.substr(0, dot)).parts.push_back(std::move(rule));
}

void KeyTable::apply(Scenario& scenario, const Value& document, const Source& source, Places* places) const {
  apply_section(scenario, root_, Conformer(root_, source).conform(root_, document, ""), "", source, places);
}

void KeyTable::apply_section(Scenario& scenario, const Rule& rule, const Value& mapping, const std::string& path,
                             const Source& source, Places* places) const {
  const auto is_given = [&](const std::string& key) {
    return std::any_of(mapping.items.begin(), mapping.items.end(), [&](const Value& entry) {
      return join_path(path, entry.name) == key && !entry.is_null() && !(entry.is_list() && entry.items.empty());
    });
  };
  for (const auto& [one, other] : exclusive_) {
    if (is_given(one) && is_given(other)) {
      source.refuse(mapping.line, fmt::format("{} and {} are both given; keep one.", one, other));
    }
  }
  // In the table's order, so that the order of a file's keys never matters.
  for (const Rule& field : rule.parts) {
    const Value* value = mapping.find(field.name);
    if (value == nullptr) continue;
    const std::string key = join_path(path, field.name);
    const Binding& binding = bindings_.at(key);
    if (binding.read) binding.read(scenario, *value, source);
    if (binding.is_section) {
      apply_section(scenario, field, *value, key, source, places);
      continue;
    }
    if (places != nullptr) (*places)[key] = source.place(value->line);
    // Rounding to a float can take a number to an end of the range that the rule leaves out.
    if (field.open_min || field.open_max) {
      Value held = binding.write(scenario);
      held.line = value->line;
      Conformer(root_, source).conform(field, held, key);
    }
  }
}

void KeyTable::apply_defaults(Scenario& scenario, const Places& places) const {
  const Source source{"the defaults of format 1"};
  for (const auto& [path, yaml] : format_1_) {
    if (scenario.format > 1 || places.contains(path)) continue;
    apply(scenario, Conformer(root_, source).nest(path, parse_yaml(yaml, source)), source);
  }
  for (const auto& [path, derive] : derived_) {
    if (!places.contains(path)) derive(scenario);
  }
}

Value KeyTable::write_key(const Scenario& scenario, const Rule& rule, const std::string& path) const {
  Value value = path.empty() || !bindings_.at(path).write ? Value::mapping() : bindings_.at(path).write(scenario);
  if (value.is_null() || !is_section(path)) return value;
  for (const Rule& field : rule.parts) value.add(field.name, write_key(scenario, field, join_path(path, field.name)));
  return value;
}

const KeyTable& key_table() {
  static const KeyTable table = make_key_table();
  return table;
}

}  // namespace barq::scenarios
