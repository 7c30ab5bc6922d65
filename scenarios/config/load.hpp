#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "config/scenario.hpp"
#include "config/value.hpp"

// Scenarios to and from YAML. Every refusal is an InputError that names the key, its place and the mend.
namespace barq::scenarios {

/// What the caller changes in a scenario. Its paths are relative to the working directory.
struct Overrides {
  std::vector<std::string> settings;     ///< Each "key.path=YAML value", applied in order.
  std::optional<std::string> data_file;  ///< Replaces data.file or data.synthetic.
  bool bars_given = false;               ///< Bars from memory replace them.
  std::optional<std::size_t> format;     ///< Of a scenario that states none. Unset: the latest.
  std::vector<std::string> data_files;   ///< As `data_file`, for several.

  void set_data(const std::vector<std::string>& paths) {
    if (paths.size() == 1) data_file = paths.front();
    if (paths.size() > 1) data_files = paths;
  }
};

/// Reads and checks a scenario. Paths in the result are absolute. A run folder's scenario.yaml that states no format
/// is of format 1.
Scenario load_scenario(const std::filesystem::path& file, const Overrides& overrides = {});

/// The same from YAML or JSON text. `file` names it in messages, and relative paths start from its folder.
Scenario parse_scenario(std::string_view yaml, const std::filesystem::path& file = "scenario.yaml",
                        const Overrides& overrides = {});

/// The same from a tree of values.
Scenario scenario_from(const Value& document, const Source& source, const Overrides& overrides = {});

/// The same from text that barq stored in a model or a record, which is of format 1 unless it states another.
Scenario parse_stored_scenario(std::string_view yaml, const std::filesystem::path& file, Overrides overrides = {});

/// Sets one key, such as "agent.gamma", to a YAML value, and checks that value alone. A mapping changes only the keys
/// that it names. `origin` is the place that messages give.
void set_key(Scenario& scenario, std::string_view path, std::string_view yaml, const std::string& origin = "--set");

/// One key's value as YAML on one line.
std::string get_key(const Scenario& scenario, std::string_view path);

/// A section at the top, such as "market", as YAML on one line.
std::string section_yaml(const Scenario& scenario, const std::string& name);

/// Whether values drawn from a range must be rounded for this key.
bool takes_whole_numbers(std::string_view path);

/// Checks the rules that span keys, such as vmin below vmax. Loading does this; call it again after set_key.
void check_scenario(const Scenario& scenario);

/// Every key with its value. Reading it gives the same scenario.
std::string to_yaml(const Scenario& scenario);

struct Difference {
  std::string path;
  std::string before;  ///< YAML on one line.
  std::string after;
};

/// The keys whose values differ, in the order of to_yaml.
std::vector<Difference> differences(const Scenario& before, const Scenario& after);

}  // namespace barq::scenarios
