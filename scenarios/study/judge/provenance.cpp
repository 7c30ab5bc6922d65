#include "study/judge/provenance.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <string>

#include "barq/env/currency.hpp"
#include "study/judge/instrument.hpp"

namespace barq::scenarios {
namespace {

std::string model_note(const agent::Model& model, const std::string& key) {
  const auto found = model.notes.find(key);
  return found == model.notes.end() ? "" : found->second;
}

std::optional<env::Time> noted_time(const agent::Model& model, const std::string& key) {
  return env::parse_time(model_note(model, key));
}

std::string period_text(const env::Bars& bars) { return env::format_duration({.seconds = env::bar_period(bars)}); }

bool may_change_after_training(const std::string& path) {
  return path.starts_with("data.") || path.starts_with("market.") || path.starts_with("verdict.") ||
         path == "agent.choice" || path == "agent.cvar_alpha";
}

}  // namespace

void note_provenance(agent::Model& model, const Job& job) {
  Scenario scenario = job.scenario();
  if (!scenario.data.synthetic) scenario.data.file = "bars.csv";
  scenario.data.files.clear();
  scenario.rates.clear();
  scenario.data.options.from = scenario.data.options.to = std::nullopt;
  scenario.run.checkpoint_every.reset();
  scenario.run.start_from.clear();
  model.notes["scenario"] = to_yaml(scenario);

  const Dataset& data = *job.trial->data;
  const env::Split& split = job.split();
  env::Time first = data.calendar().time[split.train.begin];
  env::Time last = data.calendar().time[(split.validation.empty() ? split.train.end : split.validation.end) - 1];
  if (data.start) {
    first = std::min(first, noted_time(*data.start, "seen_from").value_or(first));
    last = std::max(last, noted_time(*data.start, "seen_to").value_or(last));
  }
  model.notes["seen_from"] = env::format_time(first);
  model.notes["seen_to"] = env::format_time(last);
  model.notes["bar_period"] = period_text(data.calendar());
  model.notes["trend_lookback"] = env::format_duration(trend_lookback(data.calendar(), split.train));
  if (job.symbol) model.notes["symbol"] = data.source->symbols[*job.symbol].name;
  if (data.symbols() > 1) model.notes["symbols"] = std::to_string(data.symbols());
  if (data.symbols() > 1) return;
  note_instrument(model, data.bars(0), split.train);
  const bool name_sets_rules = !scenario.market.currency.empty() || !scenario.symbols.empty();
  if (name_sets_rules) model.notes["named"] = data.source->symbols.front().name;
}

void restore_symbol_name(const agent::Model& model, BarSource& source) {
  const std::string name = model_note(model, "named");
  if (name.empty() || source.symbols.size() != 1) return;
  Symbol& symbol = source.symbols.front();
  if (!env::currency_pair(symbol.name) && !instrument_warning(model, name, symbol)) symbol.name = name;
}

const agent::Model* agent_of_symbol(const agent::Model& model, const std::string& symbol) {
  if (!model.notes.contains("symbol") || model_note(model, "symbol") == symbol) return &model;
  const auto other = std::ranges::find(model.others, symbol, [](auto& one) { return model_note(one, "symbol"); });
  return other == model.others.end() ? nullptr : &*other;
}

env::Duration noted_trend_lookback(const agent::Model& model) {
  return env::parse_duration(model_note(model, "trend_lookback")).value_or(env::Evidence{}.trend_lookback);
}

void note_refit(agent::Model& model) { model.notes["refit"] = "Trained on all bars; it has no verdict of its own."; }

Scenario scenario_of(const agent::Model& model, const std::filesystem::path& file, const Overrides& overrides) {
  const std::string yaml = model_note(model, "scenario");
  if (yaml.empty()) {
    throw InputError(
        fmt::format("{} holds no scenario. Name a model that barq run or barq tune wrote.", file.string()));
  }
  const Scenario trained = parse_stored_scenario(yaml, file);
  Scenario scenario = parse_stored_scenario(yaml, file, overrides);
  agent::require_features(model, scenario.features);
  for (const Difference& change : differences(trained, scenario)) {
    if (may_change_after_training(change.path)) continue;
    throw InputError(
        fmt::format("{} cannot be {}: the model was trained with {}. Only data, market, verdict, "
                    "agent.choice and agent.cvar_alpha can change after training.",
                    change.path, change.after, change.before));
  }
  return scenario;
}

std::optional<Warning> overlap_warning(const agent::Model& model, const env::Bars& bars, env::Range range) {
  const auto first = noted_time(model, "seen_from");
  const auto last = noted_time(model, "seen_to");
  if (!first || !last) return std::nullopt;
  const std::size_t begin = std::max(range.begin, bars.index_at(*first));
  const std::size_t end = std::min(range.end, bars.index_at(*last + 1));
  if (begin >= end) return std::nullopt;
  return Warning{"overlap",
                 fmt::format("{} of these {} bars overlap the time that the model was trained and chosen on, "
                             "{} to {}, so they are no test of it. Judge it on later bars.",
                             end - begin, range.size(), env::format_time(*first), env::format_time(*last))};
}

std::vector<Warning> usage_warnings(const agent::Model& model, const env::Bars& bars) {
  std::vector<Warning> warnings;
  const auto trained = env::parse_duration(model_note(model, "bar_period"));
  // Months differ in length, so the commonest distance between monthly bars does too.
  if (trained && bars.size() > 1 && std::abs(env::bar_period(bars) - trained->seconds) > trained->seconds / 10) {
    warnings.push_back({"other_period", fmt::format("The model was trained on bars of {}, and these are of {}. Give it "
                                                    "bars of its own length, or set data.resample.",
                                                    env::format_duration(*trained), period_text(bars))});
  }
  if (model.notes.contains("refit")) {
    warnings.push_back(
        {"refit_model", "This model was trained on all bars of its run, and has no verdict of its own."});
  }
  return warnings;
}

}  // namespace barq::scenarios
