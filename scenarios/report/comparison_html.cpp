#include <fmt/format.h>

#include <algorithm>
#include <fstream>

#include "config/scalars.hpp"
#include "report/comparison.hpp"
#include "report/page.hpp"
#include "report/page_data.hpp"
#include "report/thinning.hpp"
#include "study/store/run_folder.hpp"

namespace barq::scenarios {
namespace {

constexpr std::size_t most_equity_points = 4000;
constexpr std::size_t most_compared_points = 100'000;

/// From the first two columns of equity.csv.
nlohmann::json equity_curve(const ComparedRun& run, std::size_t most_points) {
  const std::filesystem::path path = run.folder / file_names::equity;
  std::ifstream file(path, std::ios::binary);
  std::vector<double> times;
  std::vector<double> equity;
  std::string line;
  std::getline(file, line);
  while (std::getline(file, line)) {
    const std::size_t comma = line.find(',');
    const std::string_view rest = std::string_view(line).substr(comma + 1);
    const auto time = env::parse_time(std::string_view(line).substr(0, comma));
    const auto value = number_from_text(rest.substr(0, rest.find(',')));
    if (!time || !value) break;
    times.push_back(static_cast<double>(*time));
    equity.push_back(*value);
  }
  if (!file.eof() || times.empty()) {
    throw InputError(fmt::format("{} is missing or damaged. Restore it or run again.", path.string()));
  }
  const Thinning thinning(times.size(), most_points);
  return {{"times", thinning.last(times)}, {"equity", short_numbers(thinning.last(equity))}};
}

}  // namespace

std::string comparison_html(const Comparison& comparison) {
  const std::size_t points =
      std::clamp<std::size_t>(most_compared_points / comparison.runs.size(), 2, most_equity_points);
  nlohmann::json data{{"figures", figure_rows(comparison)},
                      {"settings", nlohmann::json::array()},
                      {"warnings", nlohmann::json::array()}};
  for (const ComparedRun& run : comparison.runs) data["curves"].push_back(equity_curve(run, points));
  for (const ComparedSetting& setting : comparison.settings) {
    nlohmann::json row = nlohmann::json::array({setting.key});
    for (const std::string& value : setting.values) row.push_back(short_text(value, 200));
    data["settings"].push_back(row);
  }
  for (const Warning& warning : comparison.warnings) data["warnings"].push_back(warning.message);
  return std::string(comparison_before_data()).append(script_json(data)).append(comparison_after_data());
}

}  // namespace barq::scenarios
