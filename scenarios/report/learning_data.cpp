#include <algorithm>
#include <cmath>
#include <limits>
#include <nlohmann/json.hpp>

#include "report/page_data.hpp"
#include "report/thinning.hpp"
#include "study/judge/forecast_words.hpp"

namespace barq::scenarios {
namespace {

constexpr std::size_t most_curves = 16;
constexpr std::size_t most_curve_points = 200;
constexpr std::size_t most_glimpse_numbers = 150'000;
constexpr std::size_t most_trial_bytes = 700'000;
constexpr double share_unit = 1e-5;

/// [update, value] pairs. The point at `kept_update` is never thinned away.
template <typename Read>
nlohmann::json curve_points(const std::vector<CurvePoint>& curve, std::size_t kept_update, const Read& read) {
  std::vector<const CurvePoint*> present;
  for (const CurvePoint& point : curve) {
    if (std::optional<double>(read(point))) present.push_back(&point);
  }
  const std::size_t stride = Thinning(present.size(), most_curve_points).stride();
  nlohmann::json points = nlohmann::json::array();
  for (std::size_t index = 0; index < present.size(); ++index) {
    const CurvePoint& point = *present[index];
    if (index % stride == 0 || index + 1 == present.size() || point.update == kept_update) {
      points.push_back({point.update, short_number(read(point))});
    }
  }
  return points;
}

std::vector<long> in_share_units(std::span<const float> shares) {
  std::vector<long> whole;
  whole.reserve(shares.size());
  for (const float share : shares) whole.push_back(std::lround(share / share_unit));
  return whole;
}

nlohmann::json glimpse_data(const Glimpse& glimpse, const PolicyView& policy, const env::Bars& bars) {
  nlohmann::json actions = nlohmann::json::array();
  for (const std::vector<float>& probabilities : glimpse.probabilities) {
    actions.push_back({{"probabilities", in_share_units(probabilities)},
                       {"mean", short_number(agent::mean(policy.support, probabilities), 4)},
                       {"cvar", short_number(agent::cvar(policy.support, probabilities, policy.choice.cvar_alpha), 4)},
                       {"gain", short_number(agent::gain_probability(policy.support, probabilities), 3)}});
  }
  return {{"time", bars.time[glimpse.bar]},
          {"position", env::to_string(glimpse.position)},
          {"action", env::to_string(glimpse.action)},
          {"actions", actions},
          {"attention", in_share_units(glimpse.attention)}};
}

nlohmann::json clipped_data(agent::ClippedMass clipped) {
  return {{"low", short_number(clipped.low)}, {"high", short_number(clipped.high)}};
}

nlohmann::json forecast_data(const agent::ForecastFindings& findings, std::span<const double> coverage) {
  const nlohmann::json none = nlohmann::json::array();
  nlohmann::json data{{"note", short_text(forecast_words(findings), 2000)},
                      {"bars", findings.bars},
                      {"degrees", findings.degrees},
                      {"models", none},
                      {"features", none},
                      {"coverage", none}};
  for (const auto& [name, weight, gain] : findings.models) {
    data["models"].push_back({{"name", name}, {"weight", short_number(weight)}, {"gain", short_number(gain)}});
  }
  for (const auto& [name, share] :
       std::span(findings.features).first(std::min(findings.features.size(), findings.models.size()))) {
    data["features"].push_back({{"name", short_text(name, 100)}, {"share", short_number(share)}});
  }
  for (std::size_t index = 0; index < coverage.size(); ++index) {
    const double level = agent::forecast_levels.at(index);
    if (level == 0.05 || level == 0.95) data["coverage"].push_back({level, short_number(coverage[index])});
  }
  return data;
}

nlohmann::json trial_data(const TrialRow& row) {
  nlohmann::json data{{"trial", row.trial},   {"fold", row.fold},       {"status", to_string(row.status)},
                      {"winner", row.winner}, {"updates", row.updates}, {"score", short_number(row.score)}};
  data["values"] = nlohmann::json::array();
  for (const std::string& value : row.values) data["values"].push_back(short_text(value, 100));
  if (!row.note.empty()) data["note"] = short_text(row.note, 200);
  if (row.validation) {
    data["worst"] = short_number(row.worst_score);
    data["best"] = short_number(row.best_score);
    data["sharpe"] = short_number(row.validation->sharpe, 4);
    data["trades"] = row.validation->trades;
  }
  return data;
}

}  // namespace

nlohmann::json training_data(const Result& result) {
  // The last fold's agents come last, and theirs is the saved model.
  const std::span<const AgentTraining> all = result.training;
  nlohmann::json curves = nlohmann::json::array();
  for (const AgentTraining& trained : all.last(std::min(all.size(), most_curves))) {
    const auto points = [&](const auto& read) { return curve_points(trained.curve, trained.chosen_update, read); };
    curves.push_back({{"fold", trained.fold},
                      {"index", trained.index},
                      {"symbol", short_text(trained.symbol, 60)},
                      {"chosen", trained.chosen_update},
                      {"diverged", trained.diverged},
                      {"loss", points([](const CurvePoint& point) { return point.loss; })},
                      {"validation", points([](const CurvePoint& point) { return point.validation_profit; })}});
  }
  return {{"count", all.size()}, {"curves", curves}};
}

nlohmann::json policy_data(const PolicyView& policy, const env::Bars& bars) {
  nlohmann::json glimpses = nlohmann::json::array();
  if (!policy.glimpses.empty()) {
    const std::size_t numbers = env::action_count * policy.support.atoms + policy.glimpses.front().attention.size();
    const Thinning thinning(policy.glimpses.size(), most_glimpse_numbers / numbers);
    for (const env::Range& run : thinning.runs()) {
      glimpses.push_back(glimpse_data(policy.glimpses[run.end - 1], policy, bars));
    }
  }
  const agent::Calibration& calibration = policy.calibration;
  return {{"vmin", policy.support.vmin},
          {"vmax", policy.support.vmax},
          {"atoms", policy.support.atoms},
          {"choice", agent::to_string(policy.choice.kind)},
          {"cvar_alpha", policy.choice.cvar_alpha},
          {"gamma", policy.gamma},
          {"seeds", policy.seeds},
          {"symbol", short_text(policy.symbol, 60)},
          {"heads", policy.attention_heads},
          {"share_unit", share_unit},
          {"glimpses", glimpses},
          {"forecast", policy.forecast ? forecast_data(*policy.forecast, policy.forecast_coverage) : nullptr},
          {"clipped_targets", policy.clipped_targets ? clipped_data(*policy.clipped_targets) : nullptr},
          {"calibration",
           {{"samples", calibration.samples},
            {"levels", short_numbers(calibration.levels)},
            {"coverage", short_numbers(calibration.coverage)},
            {"clipped", clipped_data(calibration.clipped)},
            {"atoms_in_use", calibration.atoms_in_use}}}};
}

nlohmann::json search_data(const Search& search) {
  std::vector<const TrialRow*> ranked;
  ranked.reserve(search.rows.size());
  for (const TrialRow& row : search.rows) ranked.push_back(&row);
  const auto rank = [](const TrialRow* row) {
    return std::tuple(row->winner, row->status == TrialStatus::done,
                      row->score.value_or(-std::numeric_limits<double>::infinity()));
  };
  std::stable_sort(ranked.begin(), ranked.end(), [&](const auto* a, const auto* b) { return rank(a) > rank(b); });

  nlohmann::json rows = nlohmann::json::array();
  std::size_t bytes = 0;
  for (const TrialRow* row : ranked) {
    if (bytes > most_trial_bytes) break;
    rows.push_back(trial_data(*row));
    bytes += script_json(rows.back()).size();
  }
  return {{"method", search.method},     {"aim", search.aim},
          {"keys", search.keys},         {"folds", search.winners.size()},
          {"trials", search.trials},     {"skipped", search.skipped},
          {"diverged", search.diverged}, {"pbo", short_number(search.overfit_probability)},
          {"count", search.rows.size()}, {"rows", rows}};
}

}  // namespace barq::scenarios
