#include "episodes.hpp"

#include <algorithm>
#include <utility>

#include "barq/kernels/error.hpp"

namespace barq::python {
namespace {

env::Bars validated(env::Bars bars) {
  env::validate(bars);
  return bars;
}

env::Range named_part(const std::string& name, const env::Split& split, env::Range all) {
  if (name == "train") return split.train;
  if (name == "validation") return split.validation;
  if (name == "test") return split.test;
  if (name == "all") return all;
  throw InputError("part is '" + name + "'. Choose train, validation, test or all");
}

}  // namespace

Episodes::Episodes(env::Bars bars, const MarketSettings& settings, const std::string& part, std::size_t fold)
    : bars_(validated(std::move(bars))),
      market_(bars_, settings.market, settings.reward),
      window_(static_cast<std::size_t>(settings.features.window)) {
  for (const env::FeatureInfo& feature : env::describe_features(settings.features)) {
    feature_names_.push_back(feature.name);
  }
  const std::vector<env::Split> splits = env::make_splits(bars_, settings.split, settings.features);
  if (fold >= splits.size()) {
    throw InputError("fold is " + std::to_string(fold) + ", but the last is " + std::to_string(splits.size() - 1));
  }
  part_ = named_part(part, splits[fold], env::observable_bars(bars_, settings.features));
  if (part_.size() < 2) throw InputError("the " + part + " part has no step to take. Give it more bars in split");
  env::Features raw = env::compute_features(bars_, settings.features);
  const env::Scaler scaler = env::Scaler::fit(raw, splits[fold].train);
  features_ = scaler.apply(std::move(raw));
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
    text.append(env::format_time(bars_.time[at++])).append(",").append(env::to_string(action)).append("\n");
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
