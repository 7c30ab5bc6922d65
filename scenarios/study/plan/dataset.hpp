#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "barq/agent/model.hpp"
#include "barq/env/split.hpp"
#include "config/scenario.hpp"

namespace barq::scenarios {

/// Bars that a caller holds in memory. `read` cleans and prepares them by the scenario's options.
struct GivenBars {
  std::string symbol;
  std::function<env::BarFile(const env::ReadOptions&)> read;
};

/// Where bars come from: these, or without any, what the scenario's `data` names.
struct Sources {
  std::vector<GivenBars> bars;
};

struct Symbol {
  std::string name;
  std::shared_ptr<const env::Bars> bars;
  std::vector<env::Action> informed;  ///< On a synthetic market, the informed trader's decision at each bar.
};

/// The histories of one account.
struct BarSource {
  std::string name;
  std::vector<Symbol> symbols;
  std::shared_ptr<const env::Bars> bars;  ///< The account's calendar; with one symbol, that symbol's bars.
  std::vector<Warning> warnings;
};

BarSource load_source(const Scenario& scenario, const Sources& sources = {});

/// Whether load_source() gives the same for both.
bool same_source(const Scenario& one, const Scenario& other);

/// Bars, how they are seen and how they are split. Trials that agree on these share one.
struct Dataset {
  std::shared_ptr<const BarSource> source;
  env::FeatureSettings features;
  std::vector<env::Split> splits;             ///< One for each fold.
  std::shared_ptr<const agent::Model> start;  ///< The model that training starts from, whose scaler is kept; or null.

  const env::Bars& bars() const { return *source->bars; }

  bool operator==(const Dataset&) const = default;
};

}  // namespace barq::scenarios
