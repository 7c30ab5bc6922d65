#include "config/manual.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <map>

#include "config/key_table.hpp"
#include "config/load.hpp"

namespace barq::scenarios {
namespace {

using Defaults = std::map<std::string, Value>;

/// A key of an optional section has the default that it gets once the section is named.
void collect_defaults(const Rule& section, const std::string& path, const Scenario& scenario, Defaults& defaults) {
  const KeyTable& keys = key_table();
  for (const Rule& field : section.parts) {
    const std::string key = join_path(path, field.name);
    Value value = keys.write_key(scenario, field, key);
    if (keys.is_section(key)) {
      Scenario present = scenario;
      if (value.is_null()) set_key(present, key, "{}");
      collect_defaults(field, key, present, defaults);
    }
    if (!keys.is_section(key) || value.is_null()) defaults[key] = std::move(value);
  }
}

Defaults key_defaults() {
  Defaults defaults;
  collect_defaults(key_table().root(), "", Scenario{}, defaults);
  return defaults;
}

Value list_of_words(const std::vector<std::string>& words) {
  Value list = Value::list();
  for (const std::string& word : words) list.items.push_back(Value::word(word));
  return list;
}

Value of_type(const char* type) { return Value::mapping("type", Value::word(type)); }

class SchemaWriter {
 public:
  Value document() {
    Value schema = Value::mapping("$schema", Value::word("http://json-schema.org/draft-07/schema#"));
    schema.add("title", Value::word("barq scenario"));
    for (const Value& entry : of_record(key_table().root(), "").items) schema.items.push_back(entry);
    return schema.add("definitions", definitions_);
  }

 private:
  Value of_rule(const Rule& rule, const std::string& path) {
    Value schema = of_kind(rule, path);
    Value unset = list_of_words({});
    if (rule.takes_auto) unset.items.push_back(Value::word("auto"));
    if (rule.takes_null) unset.items.push_back(Value::word("none"));
    if (rule.takes_null || (rule.kind == Rule::Kind::record && !rule.single)) unset.items.emplace_back();
    if (!unset.items.empty()) {
      schema = Value::mapping("anyOf", {.kind = Value::Kind::list, .items = {schema, Value::mapping("enum", unset)}});
    }
    if (!rule.help.empty()) schema.add("description", Value::word(rule.help));
    if (defaults_.contains(path)) schema.add("default", defaults_.at(path));
    return schema;
  }

  Value of_kind(const Rule& rule, const std::string& path) {
    switch (rule.kind) {
      case Rule::Kind::truth:
        return of_type("boolean");
      case Rule::Kind::whole:
      case Rule::Kind::number:
        return of_type(rule.kind == Rule::Kind::whole ? "integer" : "number")
            .add(rule.open_min ? "exclusiveMinimum" : "minimum", to_value(rule.min))
            .add(rule.open_max ? "exclusiveMaximum" : "maximum", to_value(rule.max));
      case Rule::Kind::choice:
        return Value::mapping("enum", list_of_words(rule.words));
      case Rule::Kind::text:
      case Rule::Kind::path:
        return Value::mapping("type", list_of_words({"string", "number"}));
      case Rule::Kind::list:
        return (rule.single ? Value::mapping("type", list_of_words({"array", "string", "null"})) : of_type("array"))
            .add("items", of_rule(rule.parts.front(), path + "[]"))
            .add("minItems", to_value(rule.min))
            .add("maxItems", to_value(rule.max))
            .add("uniqueItems", to_value(rule.distinct));
      case Rule::Kind::record:
        return of_record(rule, path);
      case Rule::Kind::any_of:
        return of_alternatives(rule, path);
      case Rule::Kind::key_paths:
        return of_key_paths();
      case Rule::Kind::by_name:
        return Value::mapping("type", list_of_words({"object", "null"}))
            .add("additionalProperties", of_rule(rule.parts.front(), path + "|"));
      case Rule::Kind::reference:
        return of_reference(rule);
    }
    return {};
  }

  Value of_record(const Rule& rule, const std::string& path) {
    Value properties = Value::mapping();
    std::vector<std::string> required;
    for (const Rule& field : rule.parts) {
      properties.add(field.name, of_rule(field, join_path(path, field.name)));
      if (field.required) required.push_back(field.name);
    }
    Value schema = of_type("object").add("additionalProperties", to_value(false));
    if (!required.empty()) schema.add("required", list_of_words(required));
    if (rule.single) schema.add("minProperties", to_value(1U)).add("maxProperties", to_value(1U));
    return schema.add("properties", properties);
  }

  Value of_alternatives(const Rule& rule, const std::string& path) {
    Value alternatives = Value::list();
    for (const Rule& part : rule.parts) alternatives.items.push_back(of_rule(part, path + "|"));
    return Value::mapping("anyOf", alternatives);
  }

  /// Offers the paths for completion. What a path takes depends on its key, which only barq checks.
  Value of_key_paths() const {
    Value properties = Value::mapping();
    for (const auto& entry : defaults_) {
      if (!entry.first.starts_with("tune.")) properties.add(entry.first, Value::mapping());
    }
    return Value::mapping("type", list_of_words({"object", "null"})).add("properties", properties);
  }

  Value of_reference(const Rule& rule) {
    const std::string name = rule.form.substr(rule.form.rfind(' ') + 1);
    if (std::find(defined_.begin(), defined_.end(), name) == defined_.end()) {
      defined_.push_back(name);
      definitions_.add(name, of_rule(rule.target(), name + "|"));
    }
    return Value::mapping("$ref", Value::word("#/definitions/" + name));
  }

  Defaults defaults_ = key_defaults();
  Value definitions_ = Value::mapping();
  std::vector<std::string> defined_;
};

std::string table_cell(const std::string& text) { return boost::replace_all_copy(text, "|", "\\|"); }

/// The values that a key takes, in fewer words than an error gives them.
std::string values_cell(const Rule& rule) {
  std::string text = table_cell(describe(rule));
  boost::replace_all(text, "a whole number from", "whole,");
  for (const char* words : {"a number from ", "a number "}) boost::replace_all(text, words, "");
  return text;
}

void append_rows(const Rule& rule, const std::string& path, const Defaults& defaults, std::string& page) {
  const bool is_section = key_table().is_section(path);
  if (defaults.contains(path)) {
    page += fmt::format("| `{}` | `{}` | {} | {} |\n", path, flow_yaml(defaults.at(path)),
                        is_section ? "the keys below, or null" : values_cell(rule), table_cell(rule.help));
  }
  if (!is_section) return;
  for (const Rule& field : rule.parts) append_rows(field, join_path(path, field.name), defaults, page);
}

}  // namespace

std::string scenario_schema() { return to_json(SchemaWriter().document()); }

std::string scenario_reference() {
  const std::string heading = "| key | default | values | meaning |\n| --- | --- | --- | --- |\n";
  const Defaults defaults = key_defaults();
  std::string top = heading;
  std::string sections;
  for (const Rule& field : key_table().root().parts) {
    const bool is_section = key_table().is_section(field.name);
    if (is_section) sections += fmt::format("\n### {}\n\n{}\n\n{}", field.name, field.help, heading);
    append_rows(field, field.name, defaults, is_section ? sections : top);
  }
  return top + sections;
}

}  // namespace barq::scenarios
