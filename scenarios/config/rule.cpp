#include "config/rule.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "config/spelling.hpp"

namespace barq::scenarios {
namespace {

Rule with_flag(Rule rule, bool Rule::*flag) {
  rule.*flag = true;
  return rule;
}

std::string describe_range(const Rule& rule) {
  if (rule.kind == Rule::Kind::whole && rule.max >= static_cast<double>(std::numeric_limits<std::uint64_t>::max())) {
    return fmt::format("from {} to 2^64 - 1", rule.min);
  }
  if (!rule.open_min && !rule.open_max) return fmt::format("from {:.10g} to {:.10g}", rule.min, rule.max);
  return fmt::format("{} {:.10g} and {} {:.10g}", rule.open_min ? "above" : "at least", rule.min,
                     rule.open_max ? "below" : "at most", rule.max);
}

std::string describe_parts(const Rule& rule) {
  std::vector<std::string> parts;
  for (const Rule& part : rule.parts) parts.push_back(rule.kind == Rule::Kind::any_of ? describe(part) : part.name);
  if (rule.kind == Rule::Kind::any_of) return fmt::format("{}", fmt::join(parts, ", or "));
  if (rule.single && parts.size() > 1) return "a mapping with one of " + either(parts);
  return fmt::format("a mapping with {}", fmt::join(parts, ", "));
}

std::string describe_kind(const Rule& rule) {
  if (!rule.form.empty()) return rule.form;
  switch (rule.kind) {
    case Rule::Kind::truth:
      return "true or false";
    case Rule::Kind::whole:
      return "a whole number " + describe_range(rule);
    case Rule::Kind::number:
      return "a number " + describe_range(rule);
    case Rule::Kind::choice:
      return either(rule.words);
    case Rule::Kind::list:
      return fmt::format("a list of {} to {}, each {}", rule.min, rule.max, describe(rule.parts.front()));
    default:
      return describe_parts(rule);
  }
}

}  // namespace

Rule Rule::or_auto() const { return with_flag(*this, &Rule::takes_auto); }
Rule Rule::or_null() const { return with_flag(*this, &Rule::takes_null); }
Rule Rule::above_min() const { return with_flag(*this, &Rule::open_min); }
Rule Rule::below_max() const { return with_flag(*this, &Rule::open_max); }
Rule Rule::without_repeats() const { return with_flag(*this, &Rule::distinct); }

Rule Rule::named(std::string key, bool is_required) const {
  Rule rule = *this;
  rule.name = std::move(key);
  rule.required = is_required;
  return rule;
}

const Rule* Rule::field(std::string_view key) const {
  const auto found = std::find_if(parts.begin(), parts.end(), [&](const Rule& part) { return part.name == key; });
  return kind == Kind::record && found != parts.end() ? &*found : nullptr;
}

namespace rules {

Rule truth() { return {.kind = Rule::Kind::truth}; }

Rule whole(std::uint64_t min, std::uint64_t max) {
  return {.kind = Rule::Kind::whole, .min = static_cast<double>(min), .max = static_cast<double>(max)};
}

Rule number(double min, double max) { return {.kind = Rule::Kind::number, .min = min, .max = max}; }

Rule text(std::string form) { return {.kind = Rule::Kind::text, .form = std::move(form)}; }

Rule path() { return {.kind = Rule::Kind::path, .form = "a path"}; }

Rule list(Rule item, std::size_t min, std::size_t max) {
  return {.kind = Rule::Kind::list,
          .min = static_cast<double>(min),
          .max = static_cast<double>(max),
          .parts = {std::move(item)}};
}

Rule one_or_list(const Rule& item, std::size_t max) { return with_flag(list(item, 0, max), &Rule::single); }

Rule record(std::vector<Rule> fields) { return {.kind = Rule::Kind::record, .parts = std::move(fields)}; }

Rule one_field_of(std::vector<Rule> fields) { return with_flag(record(std::move(fields)), &Rule::single); }

Rule any_of(std::vector<Rule> alternatives) { return {.kind = Rule::Kind::any_of, .parts = std::move(alternatives)}; }

Rule key_paths(Rule entry) {
  return {.kind = Rule::Kind::key_paths, .form = "a mapping from key paths", .parts = {std::move(entry)}};
}

Rule by_name(std::string form, Rule entry) {
  return {.kind = Rule::Kind::by_name, .form = std::move(form), .parts = {std::move(entry)}};
}

Rule reference(std::string form, const Rule& (*target)()) {
  return {.kind = Rule::Kind::reference, .form = std::move(form), .target = target};
}

Rule words(std::vector<std::string> allowed) { return {.kind = Rule::Kind::choice, .words = std::move(allowed)}; }

}  // namespace rules

std::string describe(const Rule& rule) {
  return describe_kind(rule) + (rule.takes_auto ? ", or auto" : "") + (rule.takes_null ? ", or null" : "");
}

std::string join_path(const std::string& path, const std::string& key) { return path.empty() ? key : path + '.' + key; }

}  // namespace barq::scenarios
