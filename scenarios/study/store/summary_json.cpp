#include "study/store/summary_json.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "config/value.hpp"
#include "study/judge/forecast_words.hpp"
#include "study/store/identity.hpp"

namespace barq::scenarios {
namespace {
namespace summary {

using Json = nlohmann::ordered_json;

Json or_null(const std::optional<double>& value) { return value ? Json(*value) : Json(); }

Json of(const env::Performance& figures) {
  const env::Costs& costs = figures.costs;
  return {{"net_profit", figures.net_profit},
          {"total_return", figures.total_return},
          {"annual_return", or_null(figures.annual_return)},
          {"sharpe", or_null(figures.sharpe)},
          {"sortino", or_null(figures.sortino)},
          {"calmar", or_null(figures.calmar)},
          {"max_drawdown", figures.max_drawdown},
          {"tail_loss", figures.tail_loss},
          {"trades", figures.trades},
          {"win_rate", or_null(figures.win_rate)},
          {"profit_factor", or_null(figures.profit_factor)},
          {"exposure", figures.exposure},
          {"costs", costs.total()},
          {"costs_by_kind",
           {{"spread", costs.spread},
            {"commission", costs.commission},
            {"slippage", costs.slippage},
            {"swap", costs.swap}}},
          {"ambiguous_trades", figures.ambiguous_trades},
          {"ruined", figures.ruined}};
}

Json of(const env::Spread& spread) {
  return {{"lowest", spread.lowest}, {"median", spread.median}, {"highest", spread.highest}};
}

Json of(const agent::ClippedMass& clipped) { return {{"low", clipped.low}, {"high", clipped.high}}; }

Json of(const env::Significance& figures) {
  const auto& interval = figures.sharpe_interval;
  return {{"bars", figures.bars},
          {"trials", figures.trials},
          {"sharpe", or_null(figures.sharpe)},
          {"sharpe_interval", interval ? Json::array({interval->low, interval->high}) : Json()},
          {"probabilistic_sharpe", or_null(figures.probabilistic_sharpe)},
          {"deflated_sharpe", or_null(figures.deflated_sharpe)},
          {"deflation_threshold", figures.deflation_threshold},
          {"timing_gain_bp", figures.timing_gain},
          {"timing_p_value", or_null(figures.timing_p_value)}};
}

Json verdict_of(const env::Assessment& assessment) {
  Json tests = Json::array();
  for (const env::VerdictTest& test : assessment.tests) {
    tests.push_back(
        {{"name", test.name}, {"passed", test.passed}, {"value", or_null(test.value)}, {"needed", test.needed}});
  }
  return {{"label", to_string(assessment.label)},
          {"reasons", assessment.reasons},
          {"tests", tests},
          {"detectable_sharpe", or_null(assessment.significance.detectable_sharpe)},
          {"more_years", or_null(assessment.more_years)}};
}

Json of(const env::Stress& stress, const env::ProfitCalendar& calendar) {
  Json months = Json::array();
  for (const env::MonthProfit& month : calendar.by_month) {
    months.push_back({{"year", month.year}, {"month", month.month}, {"profit", month.profit}});
  }
  return {{"break_even_bp", or_null(stress.break_even_bp)},
          {"break_even_per_trade", or_null(stress.break_even_per_trade)},
          {"paid_bp", or_null(stress.paid_bp)},
          {"late_net_profit", stress.late_net_profit},
          {"late_share", or_null(stress.late_share)},
          {"profit_by_hour", calendar.by_hour},
          {"profit_by_weekday", calendar.by_weekday},
          {"profit_by_month", months}};
}

Json of(const env::Bars& bars, env::Range part) {
  if (part.empty()) return {{"first", nullptr}, {"last", nullptr}, {"bars", 0}};
  return {{"first", env::format_time(bars.time[part.begin])},
          {"last", env::format_time(bars.time[part.end - 1])},
          {"bars", part.size()}};
}

Json of(const env::Bars& bars, const env::Split& split) {
  return {{"train", of(bars, split.train)}, {"validation", of(bars, split.validation)}, {"test", of(bars, split.test)}};
}

Json of(const PolicyView& policy) {
  const agent::Calibration& calibration = policy.calibration;
  return {{"vmin", policy.support.vmin},
          {"vmax", policy.support.vmax},
          {"atoms", policy.support.atoms},
          {"step", policy.support.step()},
          {"atoms_in_use", calibration.atoms_in_use},
          {"clipped_targets", policy.clipped_targets ? of(*policy.clipped_targets) : Json()},
          {"clipped_returns", of(calibration.clipped)},
          {"calibration",
           {{"samples", calibration.samples}, {"levels", calibration.levels}, {"coverage", calibration.coverage}}}};
}

Json of(const agent::ForecastFindings& findings, const std::vector<double>& coverage) {
  Json forecast{{"beats_zero", findings.beats_zero()},
                {"note", forecast_words(findings)},
                {"bars", findings.bars},
                {"degrees_of_freedom", findings.degrees},
                {"mean_over_centre", findings.mean_over_centre},
                {"skewed", findings.skewed},
                {"models", Json::array()},
                {"features", Json::array()},
                {"calibration", {{"levels", agent::forecast_levels}, {"coverage", coverage}}}};
  for (const auto& [name, weight, gain] : findings.models) {
    forecast["models"].push_back({{"name", name}, {"weight", weight}, {"gain", gain}});
  }
  for (const auto& [name, share] : findings.features)
    forecast["features"].push_back({{"name", name}, {"share", share}});
  return forecast;
}

Json of(const Value& value) {
  if (value.is_null()) return nullptr;
  if (value.is_plain()) {
    const Json scalar = Json::parse(value.text, nullptr, false);
    return scalar.is_number() || scalar.is_boolean() ? scalar : Json(value.text);
  }
  if (!value.is_mapping() && value.kind != Value::Kind::list) return value.text;
  Json parts = value.is_mapping() ? Json::object() : Json::array();
  for (const Value& item : value.items) (value.is_mapping() ? parts[item.name] : parts.emplace_back()) = of(item);
  return parts;
}

Json values_of(const Search& search, std::size_t row) {
  Json values = Json::object();
  for (std::size_t axis = 0; axis < search.keys.size(); ++axis) {
    values[search.keys[axis]] = of(parse_yaml(search.rows[row].values[axis], {"tune.space"}));
  }
  return values;
}

Json of(const Search& search, const env::Significance& significance) {
  const TrialRow& best = search.rows[search.winners.back()];
  return {{"method", search.method},
          {"best", values_of(search, search.winners.back())},
          {"best_trial", best.trial},
          {"aim", search.aim},
          {"validation_score", or_null(best.score)},
          {"trials", search.trials},
          {"skipped", search.skipped},
          {"diverged", search.diverged},
          {"pbo", or_null(search.overfit_probability)},
          {"deflated_sharpe", or_null(significance.deflated_sharpe)}};
}

Json of(const std::vector<AgentTraining>& training) {
  Json agents = Json::array();
  std::vector<std::size_t> chosen;
  for (const AgentTraining& agent : training) {
    agents.push_back({{"fold", agent.fold},
                      {"seed", agent.index},
                      {"updates", agent.curve.back().update},
                      {"chosen_update", agent.diverged ? Json() : Json(agent.chosen_update)},
                      {"stopped_early", agent.stopped_early},
                      {"diverged", agent.diverged}});
    if (!agent.symbol.empty()) agents.back()["symbol"] = agent.symbol;
    if (agent.fold == training.back().fold && !agent.diverged) chosen.push_back(agent.chosen_update);
  }
  std::sort(chosen.begin(), chosen.end());
  return {{"chosen_updates", chosen.at(chosen.size() / 2)}, {"agents", agents}};
}

Json seeds_of(const Result& result) {
  Json seeds{{"count", result.seeds.size()}};
  if (const auto& spread = result.assessment.seeds) {
    seeds["profitable"] = spread->profitable;
    seeds["net_profit"] = of(spread->net_profit);
    seeds["sharpe"] = spread->sharpe ? of(*spread->sharpe) : Json();
  }
  for (const Track& seed : result.seeds) seeds["each"].push_back({{"seed", seed.index}, {"test", of(seed.figures)}});
  return seeds;
}

/// With walk-forward, the first fold's training and validation, and the joined held-out bars.
Json split_of(const Result& result) {
  const env::Split& first = result.splits.front();
  Json split = of(*result.bars, env::Split{first.train, first.validation, result.ledger.range});
  for (std::size_t fold = 0; result.splits.size() > 1 && fold < result.splits.size(); ++fold) {
    Json entry = of(*result.bars, result.splits[fold]);
    entry["net_profit"] = fold_profit(result, fold);
    if (result.search) entry["best"] = values_of(*result.search, result.search->winners[fold]);
    split["folds"].push_back(entry);
  }
  return split;
}

}  // namespace summary
}  // namespace

std::string setting_json(const std::string& yaml) {
  return summary::of(parse_yaml(yaml, {"setting"})).dump(-1, ' ', false, summary::Json::error_handler_t::replace);
}

std::string summary_json(const Result& result) {
  using summary::Json;
  using summary::of;
  const env::Assessment& assessment = result.assessment;
  Json out{{"format", run_folder_format}, {"version", BARQ_VERSION}, {"command", result.command}};
  out["verdict"] = summary::verdict_of(assessment);
  out["warnings"] = Json::array();
  for (const Warning& warning : result.warnings) {
    out["warnings"].push_back({{"code", warning.code}, {"message", warning.message}});
  }
  out["data"] = {
      {"name", result.data_name}, {"bars", result.bars->size()}, {"bars_per_year", assessment.bars_per_year}};
  out["data"]["currency"] = result.currency.empty() ? Json() : Json(result.currency);
  if (const auto& device = result.device) {
    out["device"] = {{"name", device->name}, {"type", device->type}, {"kernels", device->kernels}};
    out["features"] = {
        {"count", result.feature_names.size()}, {"window", result.window}, {"names", result.feature_names}};
  }
  out["split"] = summary::split_of(result);
  out["test"] = of(assessment.figures);
  for (const SymbolResult& symbol : result.symbols) {
    if (result.is_basket()) out["symbols"][symbol.name] = of(symbol.figures);
  }
  for (const env::Baseline& baseline : assessment.baselines) out["baselines"][baseline.name] = of(baseline.figures);
  if (result.informed) out["informed"] = of(result.informed->figures);
  out["statistics"] = of(assessment.significance);
  out["stress"] = of(assessment.stress, assessment.calendar);
  if (!result.seeds.empty()) out["seeds"] = summary::seeds_of(result);
  if (const auto& policy = result.policy) {
    out["policy"] = {{"choice", to_string(policy->choice.kind)},
                     {"cvar_alpha", policy->choice.cvar_alpha},
                     {"gamma", policy->gamma}};
    out["support"] = of(*policy);
    if (policy->forecast) out["forecast"] = of(*policy->forecast, policy->forecast_coverage);
    if (result.is_basket()) out["support"]["symbol"] = policy->symbol;
  }
  if (!result.training.empty()) out["training"] = of(result.training);
  if (result.search) out["tune"] = of(*result.search, assessment.significance);
  return out.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace barq::scenarios
