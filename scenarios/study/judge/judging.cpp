#include "study/judge/judging.hpp"

#include <algorithm>
#include <utility>

#include "config/load.hpp"
#include "study/judge/fills.hpp"

namespace barq::scenarios {

Track track_of(const env::Basket& basket, env::Range range, std::size_t index, const BasketDecisions& decisions) {
  env::Ledger ledger = env::simulate(basket, range, decisions).account;
  const env::Performance figures = env::measure(basket.calendar(), ledger);
  return {index, figures, std::move(ledger.equity)};
}

Result start_result(const std::string& command, const Scenario& scenario, const Terms& terms) {
  const BarSource& source = *terms.source;
  Result result{.command = command,
                .data_name = source.name,
                .scenario_yaml = to_yaml(scenario),
                .bars = source.bars,
                .currency = terms.currency,
                .warnings = source.warnings};
  result.warnings.insert(result.warnings.end(), terms.warnings.begin(), terms.warnings.end());
  for (const Symbol& symbol : source.symbols) result.symbols.push_back({symbol.name, symbol.bars});
  return result;
}

void describe_agent(Result& result, const kernels::Device& device, const std::string& engine,
                    const env::FeatureSettings& features) {
  result.device = {device.info().name, std::string(to_string(device.info().type)), engine};
  for (const env::FeatureInfo& feature : env::describe_features(features)) result.feature_names.push_back(feature.name);
  result.window = static_cast<std::size_t>(features.window);
}

void judge_result(Result& result, const env::Basket& basket, env::BasketLedger ledger, const BarSource& source,
                  env::Evidence evidence) {
  const env::Range range = ledger.account.range;
  if (const Symbol& symbol = source.symbols.front(); !symbol.informed.empty()) {
    const auto known = std::span(symbol.informed).subspan(range.begin, range.size());
    result.informed = track_of(basket, range, 0, {std::vector(known.begin(), known.end())});
  }
  for (const Track& seed : result.seeds) evidence.seeds.push_back(seed.figures);
  result.assessment = env::judge(basket, ledger, evidence);
  result.warnings.insert(result.warnings.end(), result.assessment.warnings.begin(), result.assessment.warnings.end());
  if (const auto stale = stale_fill_warning(basket, ledger)) result.warnings.push_back(*stale);
  if (const auto ruin = hidden_ruin_warning(basket, ledger)) {
    // A refusal would throw away a trained agent.
    if (result.command == "replay") throw InputError(ruin->message);
    result.warnings.push_back(*ruin);
  }

  for (std::size_t symbol = 0; symbol < basket.size(); ++symbol) {
    result.symbols[symbol].figures = env::measure(basket.market(symbol), ledger.symbols[symbol]);
    result.symbols[symbol].ledger = std::move(ledger.symbols[symbol]);
  }
  result.ledger = std::move(ledger.account);
  result.long_exposure = std::move(ledger.long_exposure);
  result.short_exposure = std::move(ledger.short_exposure);
}

std::vector<std::filesystem::path> input_files(const Terms& terms, const std::filesystem::path& other) {
  std::vector<std::filesystem::path> files = terms.source->files;
  files.insert(files.end(), terms.rate_files.begin(), terms.rate_files.end());
  files.push_back(other);
  return files;
}

void add_warnings(Result& result, const std::vector<Warning>& warnings) {
  for (const Warning& warning : warnings) {
    const auto same_code = [&](const Warning& known) { return known.code == warning.code; };
    if (std::none_of(result.warnings.begin(), result.warnings.end(), same_code)) result.warnings.push_back(warning);
  }
}

void add_overlap(Result& result, const Warning& warning) {
  result.warnings.push_back(warning);
  env::Assessment& assessment = result.assessment;
  const env::VerdictTest& test = assessment.tests.emplace_back(
      env::VerdictTest{.name = "unseen_bars",
                       .kind = env::VerdictTest::Kind::soundness,
                       .value = 0,
                       .needed = 1,
                       .summary = "the model has seen some of these bars",
                       .reason = "Bars that the model has learned from cannot show an edge."});
  if (assessment.label == env::Label::no_edge) return;
  assessment.label = env::Label::inconclusive;
  assessment.reasons = {test.reason, "Only later bars would settle it."};
  assessment.more_years.reset();
}

}  // namespace barq::scenarios
