#pragma once

#include <cstddef>
#include <memory>
#include <vector>

#include "barq/agent/model.hpp"
#include "barq/env/split.hpp"
#include "study/plan/terms.hpp"

namespace barq::scenarios {

/// Bars, how they are seen and how they are split. Trials that agree on these share one.
struct Dataset {
  std::shared_ptr<const BarSource> source;
  env::FeatureSettings features;
  std::vector<env::Split> splits;             ///< One for each fold, on the calendar.
  std::shared_ptr<const agent::Model> start;  ///< The model that training starts from, whose scaler is kept; or null.
  std::shared_ptr<const Terms> costs;         ///< Where the features hold the market's cost; else null.

  bool forecasts() const { return features.horizon > 0; }
  std::size_t symbols() const { return source->symbols.size(); }
  const env::Bars& calendar() const { return *source->bars; }
  const env::Bars& bars(std::size_t symbol) const { return *source->symbols[symbol].bars; }

  /// The symbol's own bars in each part that have a whole window behind them, and that close before the next part
  /// begins. Any part may be empty.
  env::Split split(std::size_t fold, std::size_t symbol) const;

  bool operator==(const Dataset&) const = default;
};

/// The symbols that have enough training bars in that fold to learn from.
std::vector<std::size_t> learning_symbols(const Dataset& data, std::size_t fold);

bool reads_cost(const env::FeatureSettings& features);

/// Where one agent learns from several symbols, it sees and earns in units of each one's volatility, and reads its
/// cost. Otherwise the scenario stays as it is.
Scenario fit_to_symbols(Scenario scenario, std::size_t symbols);

/// How far the `trend` baseline looks back: 12 months, or a quarter of `train` where that is shorter.
env::Duration trend_lookback(const env::Bars& calendar, env::Range train);

}  // namespace barq::scenarios
