#pragma once

#include <filesystem>
#include <iosfwd>
#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "barq/kernels/error.hpp"

// Finished runs side by side.
namespace barq::scenarios {

struct ComparedRun {
  std::string name;  ///< The folder as the user gave it.
  std::filesystem::path folder;
  nlohmann::ordered_json summary;
};

/// A key on which the runs do not all agree.
struct ComparedSetting {
  std::string key;
  std::vector<std::string> values;  ///< For each run, as YAML on one line.
};

struct Comparison {
  std::vector<ComparedRun> runs;
  std::vector<ComparedSetting> settings;
  std::vector<Warning> warnings;
};

/// Throws InputError for a folder that holds no judged result.
Comparison compare_runs(const std::vector<std::string>& folders);

/// A heading row, then a row for each figure; a column of names, then one for each run.
std::vector<std::vector<std::string>> figure_rows(const Comparison& comparison);

void print_comparison(std::ostream& out, const Comparison& comparison);
std::string comparison_json(const Comparison& comparison);

/// One page that needs no network, with each run's equity curve.
std::string comparison_html(const Comparison& comparison);

}  // namespace barq::scenarios
