#include "config/load.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <fstream>

#include "barq/kernels/error.hpp"
#include "config/conform.hpp"
#include "config/key_table.hpp"
#include "config/spelling.hpp"

namespace barq::scenarios {
namespace {

constexpr const char* starter_advice = "`barq init BARS.csv` prints a scenario for a file of bars.";

/// Reads no more than one byte past the limit, whatever the file is.
std::string read_scenario_text(const std::filesystem::path& file) {
  std::ifstream stream(file, std::ios::binary);
  std::string text(max_yaml_bytes + 1, '\0');
  stream.read(text.data(), static_cast<std::streamsize>(text.size()));
  if (!stream.is_open() || stream.bad()) {
    throw InputError(fmt::format("Cannot read the scenario {}: {}. Give the path of a YAML file. {}", file.string(),
                                 std::strerror(errno), starter_advice));
  }
  text.resize(static_cast<std::size_t>(stream.gcount()));
  return text;
}

bool is_in_run_folder(const std::filesystem::path& file) {
  std::error_code ignored;
  const auto has = [&](const char* name) { return std::filesystem::exists(file.parent_path() / name, ignored); };
  return file.filename() == "scenario.yaml" && (has("barq-state") || has("model.safetensors"));
}

void apply_key(Scenario& scenario, std::string_view path, Value value, const Source& source, Places* places) {
  const KeyTable& keys = key_table();
  keys.apply(scenario, Conformer(keys.root(), source).nest(path, std::move(value)), source, places);
}

void apply_setting(Scenario& scenario, const std::string& setting, Places& places) {
  const Source source{"--set " + excerpt(setting)};
  const std::size_t equals = setting.find('=');
  if (equals == std::string::npos) source.refuse(0, "write KEY=VALUE, such as --set agent.gamma=0.99.");
  const std::string path = setting.substr(0, equals);
  apply_key(scenario, path.substr(0, path.find_last_not_of(' ') + 1), parse_yaml(setting.substr(equals + 1), source),
            source, &places);
}

/// The place of the first key in `message` that the user set.
std::string place_of_first_key(const std::string& message, const Places& places, std::string place) {
  std::size_t first = std::string::npos;
  for (const auto& [path, set_at] : places) {
    const std::size_t position = message.find(path);
    // A longer path comes later in the map, and so wins over its own beginning.
    if (position != std::string::npos && position <= first) {
      first = position;
      place = set_at;
    }
  }
  return place;
}

void collect_differences(const Rule& rule, const std::string& path, const Value& before, const Value& after,
                         std::vector<Difference>& found) {
  if (key_table().is_section(path) && before.is_mapping() && after.is_mapping()) {
    for (const Rule& field : rule.parts) {
      collect_differences(field, join_path(path, field.name), *before.find(field.name), *after.find(field.name), found);
    }
  } else if (flow_yaml(before) != flow_yaml(after)) {
    found.push_back({path, flow_yaml(before), flow_yaml(after)});
  }
}

}  // namespace

Scenario load_scenario(const std::filesystem::path& file, const Overrides& overrides) {
  const std::string extension = lower_case(file.extension().string());
  if (extension == ".csv" || extension == ".tsv") {
    throw InputError(fmt::format("{} is named like a file of bars, not a scenario. {}", file.string(), starter_advice));
  }
  const std::string yaml = read_scenario_text(file);
  return is_in_run_folder(file) ? parse_stored_scenario(yaml, file, overrides) : parse_scenario(yaml, file, overrides);
}

Scenario parse_stored_scenario(std::string_view yaml, const std::filesystem::path& file, Overrides overrides) {
  overrides.format = 1;
  return parse_scenario(yaml, file, overrides);
}

Scenario parse_scenario(std::string_view yaml, const std::filesystem::path& file, const Overrides& overrides) {
  const Source source{file.string(), true, file.parent_path()};
  return scenario_from(parse_yaml(yaml, source), source, overrides);
}

Scenario scenario_from(const Value& document, const Source& source, const Overrides& overrides) {
  if (!document.is_mapping() && !document.is_null()) {
    source.refuse(document.line, fmt::format("a scenario is made of `key: value` lines. {}", starter_advice));
  }
  Scenario scenario;
  scenario.format = overrides.format.value_or(scenario_format);
  Places places;
  key_table().apply(scenario, document, source, &places);
  for (const std::string& setting : overrides.settings) apply_setting(scenario, setting, places);
  if (overrides.data_file) apply_key(scenario, "data.file", Value::word(*overrides.data_file), {"--data"}, &places);
  if (!overrides.data_files.empty()) {
    Value files = Value::list();
    for (const std::string& file : overrides.data_files) files.items.push_back(Value::word(file));
    apply_key(scenario, "data.files", files, {"--data"}, &places);
  }
  if (overrides.bars_given) scenario.data = {.options = scenario.data.options, .given = true};
  key_table().apply_defaults(scenario, places);
  try {
    check_scenario(scenario);
  } catch (const InputError& error) {
    throw InputError(place_of_first_key(error.what(), places, source.name) + ": " + error.what());
  }
  return scenario;
}

void set_key(Scenario& scenario, std::string_view path, std::string_view yaml, const std::string& origin) {
  const Source source{origin};
  Scenario changed = scenario;
  apply_key(changed, path, parse_yaml(yaml, source), source, nullptr);
  scenario = std::move(changed);
}

std::string get_key(const Scenario& scenario, std::string_view path) {
  const KeyTable& keys = key_table();
  const Value steps = Conformer(keys.root(), {"scenario"}).nest(path, {});
  const Value document = keys.document(scenario);
  const Value* value = &document;
  for (const Value* step = &steps; value != nullptr && !step->items.empty(); step = &step->items.front()) {
    value = value->find(step->items.front().name);
  }
  return value == nullptr ? "null" : flow_yaml(*value);
}

std::string section_yaml(const Scenario& scenario, const std::string& name) {
  return flow_yaml(key_table().write_key(scenario, *key_table().root().field(name), name));
}

bool takes_whole_numbers(std::string_view path) {
  return Conformer(key_table().root(), {"scenario"}).rule_at(path, 0).kind == Rule::Kind::whole;
}

void check_scenario(const Scenario& scenario) {
  for (const KeyTable::Check check : key_table().checks()) check(scenario);
}

std::string to_yaml(const Scenario& scenario) { return block_yaml(key_table().document(scenario)); }

std::vector<Difference> differences(const Scenario& before, const Scenario& after) {
  const KeyTable& keys = key_table();
  std::vector<Difference> found;
  collect_differences(keys.root(), "", keys.document(before), keys.document(after), found);
  return found;
}

}  // namespace barq::scenarios
