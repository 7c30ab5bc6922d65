#include "report/html.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "report/page.hpp"
#include "report/page_data.hpp"

namespace barq::scenarios {
namespace {

constexpr std::size_t most_listed_seeds = 64;
constexpr std::size_t most_listed_folds = 200;
constexpr std::size_t most_listed_warnings = 50;
constexpr std::size_t most_months = 240;

/// The policy first, then what it is compared with.
nlohmann::json traders_data(const Result& result) {
  nlohmann::json traders = nlohmann::json::array();
  traders.push_back(trader_data(result.command == "replay" ? "decisions" : "agent", result.assessment.figures));
  if (result.informed) traders.push_back(trader_data("informed", result.informed->figures));
  for (const env::Baseline& each : result.assessment.baselines) traders.push_back(trader_data(each.name, each.figures));
  return traders;
}

nlohmann::json seeds_data(const Result& result) {
  const auto& spread = result.assessment.seeds;
  if (!spread) return nullptr;
  nlohmann::json rows = nlohmann::json::array();
  for (const Track& seed : std::span(result.seeds).first(std::min(result.seeds.size(), most_listed_seeds))) {
    rows.push_back(trader_data(fmt::format("seed {}", seed.index), seed.figures));
  }
  return {{"count", spread->seeds}, {"profitable", spread->profitable}, {"rows", rows}};
}

nlohmann::json evidence_data(const env::Assessment& assessment) {
  const env::Significance& tests = assessment.significance;
  const env::Stress& stress = assessment.stress;
  const auto& interval = tests.sharpe_interval;
  return {{"bars_per_year", assessment.bars_per_year},
          {"sharpe_interval", interval ? nlohmann::json{interval->low, interval->high} : nullptr},
          {"probabilistic_sharpe", short_number(tests.probabilistic_sharpe)},
          {"timing_gain", tests.timing_gain},
          {"timing_p_value", short_number(tests.timing_p_value)},
          {"break_even_bp", short_number(stress.break_even_bp)},
          {"paid_bp", short_number(stress.paid_bp)},
          {"late_net_profit", stress.late_net_profit}};
}

nlohmann::json verdict_data(const env::Assessment& assessment) {
  nlohmann::json tests = nlohmann::json::array();
  for (const env::VerdictTest& test : assessment.tests) {
    tests.push_back({{"name", test.name}, {"passed", test.passed}, {"summary", test.summary}});
  }
  return {{"label", env::to_string(assessment.label)},
          {"reasons", assessment.reasons},
          {"tests", tests},
          {"detectable_sharpe", short_number(assessment.significance.detectable_sharpe)}};
}

/// A long history is summed by year.
nlohmann::json calendar_data(const env::ProfitCalendar& calendar) {
  const bool by_year = calendar.by_month.size() > most_months;
  std::vector<std::string> names;
  std::vector<double> profits;
  for (const env::MonthProfit& month : calendar.by_month) {
    std::string name = by_year ? std::to_string(month.year) : fmt::format("{}-{:02}", month.year, month.month);
    if (names.empty() || names.back() != name) {
      names.push_back(std::move(name));
      profits.push_back(0);
    }
    profits.back() += month.profit;
  }
  return {{"by_hour", short_numbers(calendar.by_hour)},
          {"by_weekday", short_numbers(calendar.by_weekday)},
          {"period", by_year ? "year" : "month"},
          {"periods", names},
          {"by_period", short_numbers(profits)}};
}

nlohmann::json range_data(const env::Bars& bars, env::Range range) {
  if (range.empty()) return nullptr;
  return {{"first", bars.time[range.begin]}, {"last", bars.time[range.end - 1]}, {"bars", range.size()}};
}

nlohmann::json setup_data(const Result& result) {
  const env::Bars& bars = *result.bars;
  nlohmann::json splits = nlohmann::json::array();
  for (const env::Split& split : std::span(result.splits).first(std::min(result.splits.size(), most_listed_folds))) {
    splits.push_back({{"train", range_data(bars, split.train)},
                      {"validation", range_data(bars, split.validation)},
                      {"test", range_data(bars, split.test)}});
  }
  nlohmann::json setup{{"version", BARQ_VERSION},
                       {"command", result.command},
                       {"data", short_text(result.data_name, 1000)},
                       {"currency", result.currency},
                       {"point", bars.point},
                       {"scored", range_data(bars, result.ledger.range)},
                       {"folds", result.splits.size()},
                       {"splits", splits},
                       {"features", result.feature_names},
                       {"window", result.window},
                       {"scenario", short_text(result.scenario_yaml, 20'000)}};
  if (const auto& device = result.device) {
    setup["device"] = {{"name", device->name}, {"type", device->type}, {"kernels", device->kernels}};
  }
  return setup;
}

nlohmann::json warnings_data(std::span<const Warning> warnings) {
  nlohmann::json list = nlohmann::json::array();
  for (const Warning& warning : warnings.first(std::min(warnings.size(), most_listed_warnings))) {
    list.push_back({{"code", warning.code}, {"message", short_text(warning.message, 1000)}});
  }
  return {{"count", warnings.size()}, {"rows", list}};
}

}  // namespace

std::string report_html(const Result& result) {
  const env::Assessment& assessment = result.assessment;
  nlohmann::json data{{"setup", setup_data(result)},
                      {"verdict", verdict_data(assessment)},
                      {"warnings", warnings_data(result.warnings)},
                      {"traders", traders_data(result)},
                      {"seeds", seeds_data(result)},
                      {"evidence", evidence_data(assessment)},
                      {"calendar", calendar_data(assessment.calendar)},
                      {"training", training_data(result)}};
  data["timeline"] = timeline_data(result);
  data["trades"] = trades_data(result);
  if (result.splits.size() > 1) data["folds"] = folds_data(result);
  if (result.is_basket()) data["symbols"] = symbols_data(result);
  if (result.policy) data["policy"] = policy_data(*result.policy, *result.bars);
  if (result.search) data["search"] = search_data(*result.search);
  return std::string(page_before_data()).append(script_json(data)).append(page_after_data());
}

}  // namespace barq::scenarios
