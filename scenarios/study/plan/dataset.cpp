#include "study/plan/dataset.hpp"

#include <algorithm>
#include <string>

namespace barq::scenarios {

env::Split Dataset::split(std::size_t fold, std::size_t symbol) const {
  const env::Split& whole = splits.at(fold);
  if (symbols() == 1) return whole;
  const env::Bars& own = bars(symbol);
  const std::size_t first = env::bars_needed(features) - 1;
  const auto part = [&](env::Range range, env::Range next) {
    range = env::range_within(own, calendar(), range);
    const bool overlaps =
        !range.empty() && !next.empty() &&
        env::close_time(own, range.end - 1, source->symbols[symbol].period) > calendar().time[next.begin];
    range.end -= overlaps ? 1 : 0;
    return env::Range{std::clamp(first, range.begin, range.end), range.end};
  };
  return {part(whole.train, whole.validation.empty() ? whole.test : whole.validation),
          part(whole.validation, whole.test), part(whole.test, {})};
}

std::vector<std::size_t> learning_symbols(const Dataset& data, std::size_t fold) {
  constexpr std::size_t fewest_bars = 10;
  std::vector<std::size_t> found;
  for (std::size_t symbol = 0; symbol < data.symbols(); ++symbol) {
    if (data.symbols() == 1 || data.split(fold, symbol).train.size() >= fewest_bars) found.push_back(symbol);
  }
  return found;
}

bool reads_cost(const env::FeatureSettings& features) {
  return std::find(features.extra.begin(), features.extra.end(), env::cost_column) != features.extra.end();
}

Scenario fit_to_symbols(Scenario scenario, std::size_t symbols) {
  if (symbols == 1 || !scenario.pooled) return scenario;
  const auto holds = [](const std::vector<std::string>& list, const std::string& name) {
    return std::find(list.begin(), list.end(), name) != list.end();
  };
  env::FeatureSettings& features = scenario.features;
  for (const char* group : {"candle", "atr", "macd"}) {
    if (holds(features.set, group) && !holds(features.volatility_scaled, group)) {
      features.volatility_scaled.emplace_back(group);
    }
  }
  if (!reads_cost(features)) features.extra.emplace_back(env::cost_column);
  if (scenario.reward.kind == env::RewardKind::net_return) scenario.reward.kind = env::RewardKind::volatility_scaled;
  return scenario;
}

env::Duration trend_lookback(const env::Bars& calendar, env::Range train) {
  const env::Time quarter = (calendar.time[train.end - 1] - calendar.time[train.begin]) / 4;
  if (quarter >= 365 * env::seconds_per_day) return {.months = 12};
  return {.seconds = std::max<env::Time>(quarter, 1)};
}

}  // namespace barq::scenarios
