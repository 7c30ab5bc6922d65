#include "report/comparison.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <ostream>

#include "config/load.hpp"
#include "report/text.hpp"
#include "study/store/run_folder.hpp"
#include "study/store/summary_json.hpp"

namespace barq::scenarios {
namespace {

using RunSummary = nlohmann::ordered_json;

struct ComparedFigure {
  const char* title;
  const char* place;  ///< In summary.json.
  int decimals = 0;
  bool percent = false;
};

constexpr std::array compared_figures{ComparedFigure{"verdict", "/verdict/label"},
                                      ComparedFigure{"net profit", "/test/net_profit", 2},
                                      ComparedFigure{"return", "/test/total_return", 1, true},
                                      ComparedFigure{"Sharpe", "/test/sharpe", 2},
                                      ComparedFigure{"drawdown", "/test/max_drawdown", 1, true},
                                      ComparedFigure{"trades", "/test/trades"},
                                      ComparedFigure{"won", "/test/win_rate", 0, true},
                                      ComparedFigure{"exposure", "/test/exposure", 0, true},
                                      ComparedFigure{"costs", "/test/costs", 2},
                                      ComparedFigure{"deflated Sharpe", "/statistics/deflated_sharpe", 3},
                                      ComparedFigure{"timing p", "/statistics/timing_p_value", 3},
                                      ComparedFigure{"holding long", "/baselines/buy_and_hold/net_profit", 2},
                                      ComparedFigure{"command", "/command"},
                                      ComparedFigure{"data", "/data/name"},
                                      ComparedFigure{"judged from", "/split/test/first"},
                                      ComparedFigure{"judged to", "/split/test/last"}};

/// Null where the summary lacks it.
RunSummary summary_part(const ComparedRun& run, const char* place) {
  const RunSummary::json_pointer pointer(place);
  return run.summary.contains(pointer) ? run.summary.at(pointer) : RunSummary();
}

ComparedRun open_run(const std::string& name) {
  ComparedRun run{name, name};
  if (is_regular_file(run.folder)) run.folder = absolute(run.folder).parent_path();
  const std::filesystem::path path = run.folder / file_names::summary;
  if (!is_regular_file(path)) {
    throw InputError(fmt::format("{} holds no {}. Name a folder that run, tune, evaluate or replay has finished.", name,
                                 file_names::summary));
  }
  run.summary = RunSummary::parse(std::ifstream(path, std::ios::binary), nullptr, false);
  if (!run.summary.is_object()) throw InputError(fmt::format("{} is damaged. Restore it or run again.", path.string()));
  if (!summary_part(run, "/verdict/label").is_string()) {
    throw InputError(fmt::format("{} has no verdict, as a refit has none. Name a run that was judged.", name));
  }
  return run;
}

Scenario stored_scenario(const ComparedRun& run) {
  const std::filesystem::path path = run.folder / file_names::scenario;
  try {
    return load_scenario(path, {.format = 1});
  } catch (const InputError&) {
    // A run on a DataFrame names no bars. Any other fault is thrown again.
    return load_scenario(path, {.bars_given = true, .format = 1});
  }
}

std::vector<ComparedSetting> differing_settings(const std::vector<ComparedRun>& runs) {
  std::vector<Scenario> all(runs.size());
  std::ranges::transform(runs, all.begin(), stored_scenario);
  std::vector<ComparedSetting> settings;
  for (const Scenario& other : all) {
    for (const Difference& difference : differences(all.front(), other)) {
      if (std::ranges::find(settings, difference.path, &ComparedSetting::key) != settings.end()) continue;
      ComparedSetting& setting = settings.emplace_back(ComparedSetting{difference.path});
      for (const Scenario& each : all) setting.values.push_back(get_key(each, setting.key));
    }
  }
  return settings;
}

std::vector<Warning> comparison_warnings(const std::vector<ComparedRun>& runs) {
  const auto same_bars = [&](const ComparedRun& run) {
    return summary_part(run, "/split/test") == summary_part(runs.front(), "/split/test");
  };
  if (std::ranges::all_of(runs, same_bars)) return {};
  return {{"other_bars", "These runs were judged on different bars, so their figures do not compare like for like."}};
}

std::string figure_text(const ComparedRun& run, const ComparedFigure& figure) {
  const RunSummary value = summary_part(run, figure.place);
  if (value.is_string()) return value.get<std::string>();
  if (!value.is_number()) return "-";
  return (figure.percent ? as_percent : grouped)(value.get<double>(), figure.decimals);
}

}  // namespace

Comparison compare_runs(const std::vector<std::string>& folders) {
  Comparison comparison;
  for (const std::string& folder : folders) comparison.runs.push_back(open_run(folder));
  comparison.settings = differing_settings(comparison.runs);
  comparison.warnings = comparison_warnings(comparison.runs);
  return comparison;
}

std::vector<std::vector<std::string>> figure_rows(const Comparison& comparison) {
  std::vector<std::vector<std::string>> rows{{""}};
  for (const ComparedRun& run : comparison.runs) rows.front().push_back(run.name);
  for (const ComparedFigure& figure : compared_figures) {
    auto& row = rows.emplace_back(1, figure.title);
    for (const ComparedRun& run : comparison.runs) row.push_back(figure_text(run, figure));
  }
  return rows;
}

void print_comparison(std::ostream& out, const Comparison& comparison) {
  std::vector<std::vector<std::string>> rows = figure_rows(comparison);
  rows.emplace_back();
  for (const ComparedSetting& setting : comparison.settings) {
    auto& row = rows.emplace_back(setting.values);
    row.insert(row.begin(), setting.key);
  }
  for (auto& row : rows) std::ranges::transform(row, row.begin(), printable);
  print_table(out, rows);
  if (comparison.settings.empty()) out << "No setting differs.\n";
}

std::string comparison_json(const Comparison& comparison) {
  RunSummary out{{"runs", RunSummary::array()}, {"settings", RunSummary::object()}, {"warnings", RunSummary::array()}};
  for (const ComparedRun& run : comparison.runs) {
    RunSummary entry{{"run", run.name}};
    for (const char* key : {"command", "verdict", "data", "split", "test", "statistics", "baselines"}) {
      entry[key] = run.summary.value(key, RunSummary());
    }
    out["runs"].push_back(entry);
  }
  for (const ComparedSetting& setting : comparison.settings) {
    for (const std::string& value : setting.values)
      out["settings"][setting.key].push_back(RunSummary::parse(setting_json(value)));
  }
  for (const Warning& warning : comparison.warnings) {
    out["warnings"].push_back({{"code", warning.code}, {"message", warning.message}});
  }
  return out.dump(2, ' ', false, RunSummary::error_handler_t::replace) + "\n";
}

}  // namespace barq::scenarios
