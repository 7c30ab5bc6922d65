#include "config/conform.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <set>

#include "base/platform.hpp"
#include "config/scalars.hpp"
#include "config/spelling.hpp"

namespace barq::scenarios {
namespace {

Value plain_value(std::string text) { return {.kind = Value::Kind::plain, .text = std::move(text)}; }

bool within_range(const Rule& rule, double number) {
  return (rule.open_min ? number > rule.min : number >= rule.min) &&
         (rule.open_max ? number < rule.max : number <= rule.max);
}

std::string absolute_path(const std::string& text, const Source& source) {
  const auto home = text.starts_with("~/") ? base::home_folder() : std::nullopt;
  const std::filesystem::path path = home ? home->string() + text.substr(1) : text;
  // Not lexically_normal: after a symbolic link, ".." leads elsewhere than the text suggests.
  std::filesystem::path tidy;
  std::error_code ignored;
  for (const auto& part : std::filesystem::absolute(source.folder / path)) {
    if (part == ".." && !std::filesystem::is_symlink(tidy, ignored) && tidy.filename() != "..") {
      tidy = tidy.parent_path();
    } else if (part != "." && !part.empty()) {
      tidy /= part;
    }
  }
  return tidy.string();
}

std::optional<Value> conform_scalar(const Rule& rule, const std::string& text, const Source& source) {
  if (rule.kind == Rule::Kind::truth) {
    if (const auto truth = truth_from_text(text)) return plain_value(*truth ? "true" : "false");
  } else if (rule.kind == Rule::Kind::whole) {
    const auto whole = whole_from_text(text);
    if (whole && within_range(rule, static_cast<double>(*whole))) return plain_value(std::to_string(*whole));
  } else if (rule.kind == Rule::Kind::number) {
    const auto number = number_from_text(text);
    if (number && within_range(rule, *number)) return plain_value(number_text(*number));
  } else if (rule.kind == Rule::Kind::choice) {
    const auto word = std::find(rule.words.begin(), rule.words.end(), lower_case(text));
    if (word != rule.words.end()) return Value::word(*word);
  } else if (!text.empty() && text.find('\0') == std::string::npos) {
    if (rule.kind == Rule::Kind::text) return Value::word(text);
    if (rule.kind == Rule::Kind::path) return Value::word(absolute_path(text, source));
  }
  return std::nullopt;
}

/// Whether the value is of the sort that this alternative is for, though it may break the rule.
bool is_meant_for(const Rule& rule, const Value& value) {
  switch (rule.kind) {
    case Rule::Kind::list:
      return value.is_list();
    case Rule::Kind::record:
      return value.is_mapping();
    case Rule::Kind::whole:
    case Rule::Kind::number:
      return value.is_scalar() && number_from_text(value.text).has_value();
    default:
      return value.is_scalar();
  }
}

/// The rule that says what keys lie under this one.
const Rule& keyed_form(const Rule& rule) {
  if (rule.kind != Rule::Kind::any_of) return rule;
  const auto record = std::find_if(rule.parts.begin(), rule.parts.end(),
                                   [](const Rule& part) { return part.kind == Rule::Kind::record; });
  return record == rule.parts.end() ? rule : *record;
}

void find_paths_ending(const Rule& rule, const std::string& path, const std::string& end,
                       std::vector<std::string>& paths) {
  if (keyed_form(rule).kind != Rule::Kind::record) return;
  for (const Rule& field : keyed_form(rule).parts) {
    const std::string below = join_path(path, field.name);
    if (('.' + below).ends_with('.' + end)) paths.push_back(below);
    find_paths_ending(field, below, end, paths);
  }
}

/// In "BRK.B.swap.long", the name ends before the first part that is a key of `entry`.
std::size_t name_length(std::string_view path, const Rule& entry) {
  for (std::size_t dot = path.find('.'); dot != std::string_view::npos; dot = path.find('.', dot + 1)) {
    const std::string_view rest = path.substr(dot + 1);
    if (entry.field(rest.substr(0, rest.find('.'))) != nullptr) return dot;
  }
  return path.size();
}

std::string value_advice(const Rule& rule, const Value& value) {
  const std::string& text = value.text;
  if (rule.kind == Rule::Kind::choice) return did_you_mean(text, rule.words);
  if (rule.kind == Rule::Kind::list && value.is_scalar()) return " Write a list in brackets: [a, b].";
  if (keyed_form(rule).kind == Rule::Kind::record && text.find_first_of(":=") != std::string::npos) {
    return " Write `key: value`, with a space after the colon.";
  }
  if (text.ends_with('%')) return " Write a share without the sign: 0.1 for 10%.";
  if (text.find(',') != std::string::npos) return " Write numbers with a decimal point and no commas.";
  return "";
}

}  // namespace

Value Conformer::conform(const Rule& rule, const Value& value, const std::string& path) const {
  const std::string word = lower_case(value.text);
  Value result;
  if (rule.takes_auto && word == "auto") {
    result = Value::word(word);
  } else if (!rule.takes_null || !(value.is_null() || (value.is_plain() && word == "none"))) {
    result = conform_kind(rule, value, path);
  }
  result.name = value.name;
  result.line = value.line;
  result.partial = value.partial;
  return result;
}

Value Conformer::conform_kind(const Rule& rule, const Value& value, const std::string& path) const {
  if (rule.kind == Rule::Kind::reference) return conform(rule.target(), value, path);
  if (rule.kind == Rule::Kind::list && value.is_list()) return conform_list(rule, value, path);
  if (rule.kind == Rule::Kind::list && rule.single && !value.is_mapping()) {
    return conform_list(rule, {.kind = Value::Kind::list, .items = std::vector(value.is_null() ? 0 : 1, value)}, path);
  }
  // A section whose lines are all commented out is null.
  if (value.is_mapping() || value.is_null()) {
    if (rule.kind == Rule::Kind::record) return conform_record(rule, value, path);
    if (rule.kind == Rule::Kind::by_name) return conform_by_name(rule, value, path);
    if (rule.kind == Rule::Kind::key_paths) return value.is_null() ? Value::mapping() : value;
  }
  if (rule.kind == Rule::Kind::any_of) {
    for (const Rule& alternative : rule.parts) {
      if (is_meant_for(alternative, value)) return conform(alternative, value, path);
    }
  }
  if (value.is_scalar()) {
    if (auto scalar = conform_scalar(rule, value.text, source_)) return *std::move(scalar);
  }
  refuse_value(rule, value, path);
}

Value Conformer::conform_list(const Rule& rule, const Value& value, const std::string& path) const {
  if (!within_range(rule, static_cast<double>(value.items.size()))) {
    source_.refuse(value.line, fmt::format("{} must hold from {} to {} items, not {}.", path, rule.min, rule.max,
                                           value.items.size()));
  }
  Value list = Value::list();
  std::set<std::string> seen;
  for (const Value& item : value.items) {
    list.items.push_back(conform(rule.parts.front(), item, fmt::format("{}[{}]", path, list.items.size())));
    const std::string spelled = flow_yaml(list.items.back());
    if (rule.distinct && !seen.insert(spelled).second) {
      source_.refuse(item.line, fmt::format("{} holds {} twice; remove one.", path, excerpt(spelled)));
    }
  }
  return list;
}

Value Conformer::conform_record(const Rule& rule, const Value& value, const std::string& path) const {
  Value record = Value::mapping();
  for (const Value& entry : value.items) {
    const Rule* field = rule.field(entry.name);
    if (field == nullptr) refuse_key(rule, path, entry.name, entry.line);
    record.items.push_back(conform(*field, entry, join_path(path, entry.name)));
  }
  if (rule.single && record.items.size() != 1) {
    source_.refuse(value.line,
                   fmt::format("{} has {} keys; it must be {}.", path, record.items.size(), describe(rule)));
  }
  for (const Rule& field : rule.parts) {
    if (field.required && record.find(field.name) == nullptr) {
      source_.refuse(value.line, fmt::format("{} is missing; give {}.", join_path(path, field.name), describe(field)));
    }
  }
  return record;
}

Value Conformer::conform_by_name(const Rule& rule, const Value& value, const std::string& path) const {
  Value entries = Value::mapping();
  for (const Value& entry : value.items) {
    entries.items.push_back(conform(rule.parts.front(), entry, join_path(path, excerpt(entry.name))));
  }
  return entries;
}

std::vector<Conformer::Step> Conformer::steps_to(std::string_view path, int line) const {
  std::vector<Step> steps;
  std::string walked;
  while (true) {
    const Rule& rule = keyed_form(steps.empty() ? root_ : *steps.back().rule);
    if (rule.kind == Rule::Kind::key_paths) {
      steps.push_back({std::string(path), &rule.parts.front()});
      return steps;
    }
    const bool by_name = rule.kind == Rule::Kind::by_name;
    const std::string key(path.substr(0, by_name ? name_length(path, rule.parts.front()) : path.find('.')));
    if (rule.kind != Rule::Kind::record && !by_name) {
      source_.refuse(line, fmt::format("{} has no key '{}'; it is {}.", walked, excerpt(key), describe(rule)));
    }
    const Rule* field = by_name ? &rule.parts.front() : rule.field(key);
    if (field == nullptr) refuse_key(rule, walked, key, line);
    steps.push_back({key, field});
    if (key.size() == path.size()) return steps;
    walked = join_path(walked, key);
    path.remove_prefix(key.size() + 1);
  }
}

Value Conformer::nest(std::string_view path, Value value) const {
  const int line = value.line;
  for (std::vector<Step> steps = steps_to(path, line); !steps.empty(); steps.pop_back()) {
    value = Value::mapping(steps.back().key, std::move(value));
    value.line = line;
    value.partial = true;
  }
  return value;
}

const Rule& Conformer::rule_at(std::string_view path, int line) const { return *steps_to(path, line).back().rule; }

void Conformer::refuse_value(const Rule& rule, const Value& value, const std::string& path) const {
  const std::string given = value.is_scalar() ? "'" + excerpt(value.text) + "'"
                            : value.is_null() ? "empty"
                                              : excerpt(flow_yaml(value));
  source_.refuse(value.line,
                 fmt::format("{} must be {}, not {}.{}", path, describe(rule), given, value_advice(rule, value)));
}

void Conformer::refuse_key(const Rule& record, const std::string& path, const std::string& key, int line) const {
  std::vector<std::string> names;
  for (const Rule& field : record.parts) names.push_back(field.name);
  std::vector<std::string> elsewhere;
  find_paths_ending(root_, "", key, elsewhere);

  std::string advice = fmt::format("The nearest key is {}.", join_path(path, nearest(key, names)));
  if (!elsewhere.empty()) {
    advice = key.find('.') == std::string::npos
                 ? fmt::format("Did you mean {}? Check its section and indentation.", either(elsewhere))
                 : fmt::format("In a file, write each part of {} on its own indented line.", elsewhere.front());
  } else if (key.find_first_of(":=") != std::string::npos) {
    advice = "Write `key: value`, with a space after the colon.";
  } else if (number_from_text(key)) {
    advice = "Write numbers with a decimal point and no commas.";
  }
  source_.refuse(line, fmt::format("unknown key '{}'. {}\nThe keys {} are {}.", excerpt(join_path(path, key)), advice,
                                   path.empty() ? "at the top" : "of " + path, fmt::join(names, ", ")));
}

}  // namespace barq::scenarios
