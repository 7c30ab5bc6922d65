#include "study/judge/judging.hpp"

#include <algorithm>
#include <utility>

#include "config/load.hpp"

namespace barq::scenarios {
namespace {

constexpr std::size_t most_glimpses = 400;

}  // namespace

Track track_of(const env::Market& market, env::Range range, std::size_t index, std::span<const env::Action> decisions) {
  env::Ledger ledger = env::simulate(market, range, decisions);
  const env::Performance figures = env::measure(market, ledger);
  return {index, figures, std::move(ledger.equity)};
}

Result start_result(const std::string& command, const Scenario& scenario, const BarSource& source) {
  Result result{.command = command,
                .data_name = source.name,
                .scenario_yaml = to_yaml(scenario),
                .bars = source.bars,
                .warnings = source.warnings};
  for (const Symbol& symbol : source.symbols) result.symbols.push_back({symbol.name, symbol.bars});
  return result;
}

void describe_agent(Result& result, const kernels::Device& device, const std::string& engine,
                    const env::FeatureSettings& features) {
  result.device = {device.info().name, std::string(to_string(device.info().type)), engine};
  for (const env::FeatureInfo& feature : env::describe_features(features)) result.feature_names.push_back(feature.name);
  result.window = static_cast<std::size_t>(features.window);
}

void judge_result(Result& result, const env::Market& market, const BarSource& source, env::Evidence evidence) {
  const env::Range range = result.ledger.range;
  if (const Symbol& symbol = source.symbols.front(); !symbol.informed.empty()) {
    const std::size_t first = evidence.first_bar.value_or(range.begin);
    std::vector<env::Action> informed(first - range.begin, env::Action::flat);
    const auto known = std::span(symbol.informed).subspan(first, range.end - first);
    informed.insert(informed.end(), known.begin(), known.end());
    result.informed = track_of(market, range, 0, informed);
  }
  for (const Track& seed : result.seeds) evidence.seeds.push_back(seed.figures);
  result.assessment = env::judge(market, result.ledger, evidence);
  result.warnings.insert(result.warnings.end(), result.assessment.warnings.begin(), result.assessment.warnings.end());
}

PolicyView view_policy(const agent::Policy& policy, const env::Market& market, env::Range range,
                       std::span<const env::Action> decisions) {
  const agent::Model& model = policy.model();
  PolicyView view{.support = model.support,
                  .choice = model.choice,
                  .gamma = model.gamma,
                  .seeds = model.weights.size(),
                  .calibration = policy.calibration(market, range, decisions)};

  const std::vector<agent::Situation> all = policy.situations(market, range, decisions);
  const std::size_t count = std::min(most_glimpses, all.size());
  std::vector<agent::Situation> situations;
  std::vector<std::size_t> bars;
  for (std::size_t index = 0; index < count; ++index) {
    bars.push_back(situations.emplace_back(all[index * (all.size() - 1) / std::max<std::size_t>(count - 1, 1)]).bar);
  }
  std::vector<agent::Outlook> outlooks = policy.outlooks(situations);
  const nn::AttentionWeights attention = policy.attention(bars);
  view.attention_heads = attention.heads;
  const std::size_t shares = attention.heads * attention.steps;
  for (std::size_t index = 0; index < count; ++index) {
    const auto own = std::span(attention.shares).subspan(index * shares, shares);
    view.glimpses.push_back({bars[index], situations[index].position, outlooks[index].action,
                             std::move(outlooks[index].probabilities), std::vector(own.begin(), own.end())});
  }
  return view;
}

void add_warnings(Result& result, const std::vector<Warning>& warnings) {
  for (const Warning& warning : warnings) {
    const auto same_code = [&](const Warning& known) { return known.code == warning.code; };
    if (std::none_of(result.warnings.begin(), result.warnings.end(), same_code)) result.warnings.push_back(warning);
  }
}

void add_caveat(Result& result, const Warning& warning) {
  result.warnings.push_back(warning);
  result.assessment.reasons.insert(result.assessment.reasons.begin(), warning.message);
}

void add_overlap(Result& result, const Warning& warning) {
  add_caveat(result, warning);
  if (result.assessment.label != env::Label::no_edge) result.assessment.label = env::Label::inconclusive;
}

}  // namespace barq::scenarios
