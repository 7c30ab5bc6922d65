#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "barq/agent/distribution.hpp"
#include "barq/agent/forecast.hpp"
#include "barq/agent/support.hpp"
#include "barq/env/split.hpp"
#include "barq/env/verdict.hpp"
#include "barq/kernels/error.hpp"

// All that summary.json, the terminal summary and report.html show. It holds no wall time, so that equal runs give
// equal files. Bar numbers index Result::bars.
namespace barq::scenarios {

struct DeviceUsed {
  std::string name;
  std::string type;     ///< "gpu" or "cpu"
  std::string kernels;  ///< The code path, such as "portable".
};

/// One agent's training since its previous point.
struct CurvePoint {
  std::size_t update = 0;
  double loss = 0;
  double value = 0;  ///< The mean target return, in reward units.
  double epsilon = 0;
  double learning_rate = 0;
  double gradient_norm = 0;
  agent::ClippedMass clipped;               ///< Of the targets.
  std::optional<double> validation_profit;  ///< These two are unset where nothing was validated.
  std::optional<double> validation_score;   ///< The choice rule's own aim; higher is better.
};

/// How one agent of the reported policy trained.
struct AgentTraining {
  std::size_t fold = 0;
  std::size_t index = 0;  ///< Among the seeds, from 0.
  std::vector<CurvePoint> curve;
  std::size_t chosen_update = 0;  ///< Whose weights were kept.
  bool diverged = false;          ///< Then it is no part of the policy.
  bool stopped_early = false;
  std::string symbol;  ///< Where each has its own agent.
};

/// A seed, or the informed trader, alone on the held-out bars.
struct Track {
  std::size_t index = 0;  ///< Among the seeds, from 0.
  env::Performance figures;
  std::vector<double> equity;  ///< For each bar of the ledger.
};

/// The policy's view at one held-out bar, in the position that it held.
struct Glimpse {
  std::size_t bar = 0;
  env::Action position = env::Action::flat;
  env::Action action = env::Action::flat;
  std::array<std::vector<float>, 3> probabilities;  ///< [env::Action][atoms]
  std::vector<float> attention;                     ///< [heads][window], oldest bar first; may be empty.
};

/// The saved model on the held-out bars; with walk-forward, the last fold's on its own stretch.
struct PolicyView {
  agent::Support support;
  agent::ChoiceRule choice;
  double gamma = 0;
  std::size_t seeds = 0;
  std::size_t attention_heads = 0;
  agent::Calibration calibration;
  std::optional<agent::ClippedMass> clipped_targets;  ///< The seeds' mean at their chosen updates; unset in evaluate.
  std::vector<Glimpse> glimpses;                      ///< Up to 400, evenly spaced.
  std::optional<agent::ForecastFindings> forecast;
  std::vector<double> forecast_coverage;  ///< At agent::forecast_levels; may be empty.
  std::string symbol;                     ///< Among several, the one that all this is of.
};

/// `dropped`: halving stopped it before its last round.
enum class TrialStatus : std::uint8_t { done, dropped, diverged, skipped };

std::string_view to_string(TrialStatus status);

/// One trial in one fold. Its figures are the typical seed's, on validation bars.
struct TrialRow {
  std::size_t trial = 0;
  std::size_t fold = 0;
  std::vector<std::string> values;  ///< For each of Search::keys, as YAML on one line.
  TrialStatus status = TrialStatus::done;
  std::string note;  ///< Why it was skipped.
  bool winner = false;
  std::size_t updates = 0;
  std::size_t diverged_seeds = 0;
  std::optional<double> score;  ///< This and what follows is unset when it was skipped or diverged.
  std::optional<double> worst_score;
  std::optional<double> best_score;
  std::optional<env::Performance> validation;
};

struct Search {
  std::string method;
  std::string aim;  ///< What a score is: "net_profit" or "tail_return".
  std::vector<std::string> keys;
  std::vector<TrialRow> rows;        ///< By fold, then by trial.
  std::vector<std::size_t> winners;  ///< For each fold, an index into `rows`. The last one's model is saved.
  std::size_t trials = 0;            ///< Those that trained, diverged ones included.
  std::size_t skipped = 0;
  std::size_t diverged = 0;
  std::optional<double> overfit_probability;  ///< The mean over the folds.
};

struct SymbolResult {
  std::string name;  ///< The user's text.
  std::shared_ptr<const env::Bars> bars;
  env::Ledger ledger;  ///< On its own bars. Its equity is the cash plus what this symbol made.
  env::Performance figures;
};

struct Result {
  std::string command;    ///< "run", "tune", "evaluate" or "replay"
  std::string data_name;  ///< The bar file's name, or such as "synthetic toll". The user's text.
  std::string scenario_yaml;
  std::shared_ptr<const env::Bars> bars;  ///< The account's calendar; with one symbol, that symbol's bars.
  std::vector<SymbolResult> symbols;
  std::string currency;                    ///< Of all money; empty where it is not known.
  std::optional<DeviceUsed> device;        ///< Unset in replay.
  std::vector<std::string> feature_names;  ///< Empty in replay.
  std::size_t window = 0;
  std::vector<env::Split> splits;  ///< One for each fold. Evaluate and replay have only `test`.

  env::Ledger ledger;                 ///< The policy on the held-out bars, all folds joined.
  std::vector<double> long_exposure;  ///< As in env::BasketLedger.
  std::vector<double> short_exposure;
  env::Assessment assessment;
  std::vector<Track> seeds;
  std::optional<Track> informed;  ///< On a synthetic market.

  std::vector<AgentTraining> training;  ///< By fold, then by seed. Empty in evaluate and replay.
  std::optional<PolicyView> policy;     ///< Unset in replay.
  std::optional<Search> search;
  std::vector<Warning> warnings;  ///< All of them, the assessment's included.
  std::size_t looks = 1;          ///< The different decisions judged on these bars by now. No file holds it.

  bool is_basket() const { return symbols.size() > 1; }
};

/// The change in equity over one fold's held-out bars.
double fold_profit(const Result& result, std::size_t fold);

}  // namespace barq::scenarios
