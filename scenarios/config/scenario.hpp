#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "barq/agent/pretrain_settings.hpp"
#include "barq/agent/settings.hpp"
#include "barq/env/features.hpp"
#include "barq/env/reader.hpp"
#include "barq/env/rules.hpp"
#include "barq/env/split.hpp"
#include "barq/env/synthetic.hpp"
#include "barq/env/verdict.hpp"
#include "barq/nn/network_spec.hpp"
#include "config/tune_spec.hpp"
#include "config/value.hpp"

namespace barq::scenarios {

/// Rises when a default changes, so that a stored scenario keeps its meaning.
constexpr std::size_t scenario_format = 2;

constexpr std::size_t max_seeds = 4096;
constexpr std::size_t max_symbols = 10'000;
constexpr std::size_t max_trials = 100'000;
constexpr std::size_t max_updates = 1'000'000'000;

/// A checked scenario has a file, files, a synthetic market, or bars that the caller gives.
struct DataSettings {
  std::filesystem::path file;
  std::optional<env::SyntheticSettings> synthetic;
  env::ReadOptions options;  ///< Without `extra`; read_options() adds it.
  bool given = false;        ///< The bars come from memory. It is no key.
  std::vector<std::filesystem::path> files;

  /// `file` or `files`. Each may be a folder or a pattern.
  std::vector<std::filesystem::path> paths() const { return file.empty() ? files : std::vector{file}; }
};

/// The keys of `training` that say where a run starts, and when it validates, saves and stops.
struct RunSettings {
  std::size_t validate_every = 250;             ///< Updates; 0 keeps the last weights.
  std::optional<std::size_t> checkpoint_every;  ///< Updates; unset goes by the time that saving takes.
  std::size_t patience = 0;                     ///< Validations without a new best before an agent stops; 0 never.
  std::filesystem::path start_from;
};

/// Everything that a scenario file says. To compare two, use differences().
struct Scenario {
  std::size_t format = scenario_format;  ///< Whose defaults fill in the keys that are not given.
  std::uint64_t seed = 1;
  std::size_t seeds = 4;
  DataSettings data;
  env::SplitSettings split;
  env::FeatureSettings features;
  env::MarketRules market{.size = {env::Sizing::Kind::split}};  ///< rules_of() adds a symbol's own keys.
  std::vector<std::filesystem::path> rates;
  std::map<std::string, Value> symbols;  ///< Checked market keys, by symbol.
  env::RewardRules reward;
  agent::AgentSettings agent;
  bool pooled = true;
  std::optional<bool> forecast;  ///< Unset: on where it can work.
  nn::NetworkSpec network;       ///< Without its window and features; network_spec() adds them.
  agent::TrainingSettings training;
  agent::PretrainSettings pretrain;
  RunSettings run;
  env::VerdictSettings verdict;
  TuneSpec tune;

  env::ReadOptions read_options() const;
  nn::NetworkSpec network_spec() const;

  /// Without a rate. Among several symbols, a name that starts with a currency pair overrules market.quote.
  env::MarketRules rules_of(const std::string& symbol, bool alone = false) const;
};

}  // namespace barq::scenarios
