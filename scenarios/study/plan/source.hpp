#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "config/scenario.hpp"

namespace barq::scenarios {

/// Bars that a caller holds in memory. `read` cleans and prepares them by the scenario's options.
struct GivenBars {
  std::string symbol;
  std::function<env::BarFile(const env::ReadOptions&)> read;
  /// In place of both, for a table that may hold several symbols.
  std::function<std::vector<env::SymbolFile>(const env::ReadOptions&)> read_symbols;
};

/// Where bars come from: these, or without any, what the scenario's `data` names.
struct Sources {
  std::vector<GivenBars> bars;
};

struct Symbol {
  std::string name;
  std::shared_ptr<const env::Bars> bars;
  std::vector<env::Action> informed;  ///< On a synthetic market, the informed trader's decision at each bar.
  env::Time period = 0;
};

/// The histories of one account.
struct BarSource {
  std::string name;
  std::vector<Symbol> symbols;            ///< By name.
  std::shared_ptr<const env::Bars> bars;  ///< The account's calendar; with one symbol, that symbol's bars.
  std::vector<Warning> warnings;
  std::vector<std::filesystem::path> files;
};

BarSource load_source(const Scenario& scenario, const Sources& sources = {});

/// Throws InputError for several symbols. `use` completes "... takes one symbol".
BarSource load_one_symbol(const Scenario& scenario, const std::string& use, const Sources& sources = {});

/// Whether load_source() gives the same for both.
bool same_source(const Scenario& one, const Scenario& other);

}  // namespace barq::scenarios
