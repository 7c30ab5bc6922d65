#include "episodes.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "barq/kernels/error.hpp"
#include "study/plan/dataset.hpp"
#include "study/train/inputs.hpp"

namespace barq::python {
namespace {

std::size_t symbol_index(const scenarios::BarSource& source, const std::string& name) {
  std::vector<std::string> names(source.symbols.size());
  std::ranges::transform(source.symbols, names.begin(), &scenarios::Symbol::name);
  if (name.empty() && names.size() == 1) return 0;
  const auto found = std::ranges::find(names, name);
  if (found != names.end()) return static_cast<std::size_t>(found - names.begin());
  throw InputError(
      fmt::format("An environment plays one symbol. Give from_scenario a symbol among {}", fmt::join(names, ", ")));
}

env::Range named_part(const std::string& name, const env::Split& split, env::Range all) {
  if (name == "train") return split.train;
  if (name == "validation") return split.validation;
  if (name == "test") return split.test;
  if (name == "all") return all;
  throw InputError("part is '" + name + "'. Choose train, validation, test or all");
}

}  // namespace

Episodes::Episodes(const scenarios::Scenario& scenario, const scenarios::Sources& sources, const std::string& symbol,
                   const std::string& part, std::size_t fold)
    : terms_(make_terms(scenario, std::make_shared<const scenarios::BarSource>(load_source(scenario, sources)))),
      symbol_(symbol_index(*terms_.source, symbol)),
      market_(terms_.market(symbol_)),
      window_(static_cast<std::size_t>(scenario.features.window)) {
  for (const env::FeatureInfo& feature : env::describe_features(scenario.features)) {
    feature_names_.push_back(feature.name);
  }
  const scenarios::Dataset data{terms_.source, scenario.features,
                                env::make_splits(*terms_.source->bars, scenario.split, scenario.features)};
  const std::size_t folds = data.splits.size();
  if (fold >= folds) throw InputError(fmt::format("fold is {}, but the last is {}", fold, folds - 1));
  const env::Split split = data.split(fold, symbol_);
  if (split.train.empty()) throw InputError("the symbol has no training bars to scale its features by");
  part_ = named_part(part, split, env::observable_bars(bars(), scenario.features));
  if (part_.size() < 2) throw InputError("the " + part + " part has no step to take. Give it more bars in split");
  env::Features raw = scenarios::reads_cost(scenario.features)
                          ? env::compute_features(scenarios::with_cost(market_), scenario.features)
                          : env::compute_features(bars(), scenario.features);
  const env::Scaler scaler = env::Scaler::fit(raw, split.train);
  features_ = scaler.apply(std::move(raw));
}

std::vector<Warning> Episodes::warnings() const {
  std::vector<Warning> all = terms_.source->warnings;
  all.insert(all.end(), terms_.warnings.begin(), terms_.warnings.end());
  std::ranges::move(market_.warnings(part_), std::back_inserter(all));
  return all;
}

std::size_t Episodes::observation_size() const {
  return window_ * features_.count + env::action_count + (shows_open_profit() ? 1 : 0);
}

void Episodes::reset(env::Range range) {
  if (range.begin < part_.begin || range.end > part_.end || range.end <= range.begin || range.size() < 2) {
    throw InputError("an episode needs two bars or more, within the part");
  }
  account_.emplace(market_, range);
  seen_position_ = env::Action::flat;
  seen_profit_ = 0;
  decisions_.clear();
}

env::Step Episodes::step(env::Action action) {
  if (!account_ || account_->done()) throw Error("no episode is running: call reset()");
  env::Account& trader = *account_;
  const env::Step outcome = trader.step(action);
  decisions_.push_back(action);
  seen_position_ = trader.position();
  seen_profit_ = trader.open_profit();
  if (trader.done()) trader.finish();
  return outcome;
}

void Episodes::observe(std::span<float> observation) const {
  const std::span<const float> features = features_.window(bar(), window_);
  auto next = std::copy(features.begin(), features.end(), observation.begin());
  for (const env::Action position : env::every_action) *next++ = position == seen_position_ ? 1 : 0;
  if (shows_open_profit()) *next = static_cast<float>(seen_profit_);
}

std::string Episodes::decisions_csv() const {
  std::string text = "time,action\n";
  std::size_t at = bar() - decisions_.size();
  const auto add_row = [&](env::Action action) {
    text.append(env::format_time(bars().time[at++])).append(",").append(env::to_string(action)).append("\n");
  };
  std::for_each(decisions_.begin(), decisions_.end(), add_row);
  add_row(env::Action::flat);
  return text;
}

const env::Account& Episodes::account() const {
  if (!account_) throw Error("no episode has started: call reset()");
  return *account_;
}

}  // namespace barq::python
