#include "config/value.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>

#include "barq/kernels/error.hpp"
#include "config/spelling.hpp"

namespace barq::scenarios {
namespace {

constexpr std::size_t widest_flow = 80;

bool is_control(char c) { return std::iscntrl(static_cast<unsigned char>(c)) != 0; }

/// Valid in both YAML and JSON.
std::string double_quoted(std::string_view text) {
  std::string quoted = "\"";
  for (const char c : text) {
    if (c == '"' || c == '\\') quoted += '\\';
    quoted += is_control(c) ? fmt::format("\\u{:04x}", static_cast<int>(c)) : std::string(1, c);
  }
  return quoted + '"';
}

/// Whether every YAML reader, of version 1.1 too, takes the bare text for a string.
bool reads_as_text(std::string_view text) {
  constexpr std::array reserved{"true", "false", "yes", "no", "on", "off", "y", "n", "null"};
  const auto starts = [](unsigned char c) { return std::isalpha(c) != 0 || c == '_' || c == '/'; };
  const auto continues = [&](unsigned char c) { return starts(c) || std::isdigit(c) != 0 || c == '.' || c == '-'; };
  return !text.empty() && starts(text.front()) && std::all_of(text.begin(), text.end(), continues) &&
         std::find(reserved.begin(), reserved.end(), lower_case(text)) == reserved.end();
}

std::string yaml_string(const std::string& text) { return reads_as_text(text) ? text : double_quoted(text); }

std::string on_one_line(const Value& value, bool json) {
  const auto string = [&](const std::string& text) { return json ? double_quoted(text) : yaml_string(text); };
  if (value.is_null()) return "null";
  if (value.is_scalar()) return value.is_plain() ? value.text : string(value.text);
  std::string items;
  for (const Value& item : value.items) {
    if (!items.empty()) items += ", ";
    items += (value.is_mapping() ? string(item.name) + ": " : "") + on_one_line(item, json);
  }
  return value.is_list() ? '[' + items + ']' : '{' + items + '}';
}

void append_block(const Value& mapping, const std::string& indent, std::string& yaml) {
  for (const Value& entry : mapping.items) {
    const std::string flow = flow_yaml(entry);
    yaml += indent + yaml_string(entry.name) + ':';
    if (entry.is_mapping() && !entry.items.empty() && (indent.empty() || flow.size() > widest_flow)) {
      yaml += '\n';
      append_block(entry, indent + "  ", yaml);
    } else if (entry.is_list() && flow.size() > widest_flow) {
      yaml += '\n';
      for (const Value& item : entry.items) yaml += indent + "  - " + flow_yaml(item) + '\n';
    } else {
      yaml += ' ' + flow + '\n';
    }
  }
}

std::string indented_json(const Value& value, const std::string& indent) {
  std::string json = on_one_line(value, true);
  if (value.items.empty() || json.size() <= widest_flow) return json;
  json = value.is_list() ? "[" : "{";
  for (const Value& item : value.items) {
    json += (&item == value.items.data() ? "\n  " : ",\n  ") + indent;
    json += (value.is_mapping() ? double_quoted(item.name) + ": " : "") + indented_json(item, indent + "  ");
  }
  return json + '\n' + indent + (value.is_list() ? ']' : '}');
}

}  // namespace

Value Value::mapping(std::string name, Value entry) {
  Value value = mapping();
  value.add(std::move(name), std::move(entry));
  return value;
}

const Value* Value::find(std::string_view key) const {
  const auto found = std::find_if(items.begin(), items.end(), [&](const Value& entry) { return entry.name == key; });
  return is_mapping() && found != items.end() ? &*found : nullptr;
}

Value& Value::add(std::string key, Value entry) {
  entry.name = std::move(key);
  items.push_back(std::move(entry));
  return *this;
}

std::string Source::place(int line) const {
  return is_file && line > 0 ? fmt::format("{}, line {}", name, line) : name;
}

void Source::refuse(int line, const std::string& problem) const { throw InputError(place(line) + ": " + problem); }

std::string flow_yaml(const Value& value) { return on_one_line(value, false); }

std::string block_yaml(const Value& mapping) {
  std::string yaml;
  append_block(mapping, "", yaml);
  return yaml;
}

std::string to_json(const Value& value) { return indented_json(value, "") + '\n'; }

std::string excerpt(std::string_view text) {
  std::size_t end = std::min<std::size_t>(text.size(), widest_flow);
  while (end < text.size() && end < widest_flow + 3 && (text[end] & 0xC0) == 0x80) ++end;
  std::string shown;
  for (const char c : text.substr(0, end)) {
    shown += is_control(c) ? fmt::format("\\x{:02x}", static_cast<int>(c)) : std::string(1, c);
  }
  return end < text.size() ? shown + "..." : shown;
}

}  // namespace barq::scenarios
