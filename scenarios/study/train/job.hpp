#pragma once

#include <cstddef>
#include <limits>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "barq/agent/spec.hpp"
#include "study/plan/space.hpp"
#include "study/result.hpp"

namespace barq::scenarios {

/// One agent to train: a seed of a trial in a fold.
struct Job {
  const Trial* trial = nullptr;
  std::size_t fold = 0;
  std::size_t seed = 0;               ///< Among the trial's seeds, from 0.
  std::string name;                   ///< Of its checkpoint.
  std::size_t until = 0;              ///< The updates to reach.
  bool ends = true;                   ///< Whether it is finished there; if not, it keeps all that it needs to go on.
  std::optional<std::size_t> symbol;  ///< Where each symbol has its own agent.

  const Scenario& scenario() const { return trial->scenario; }
  const env::Split& split() const { return trial->data->splits[fold]; }  ///< On the calendar.

  /// Those that it learns from and validates on.
  std::vector<std::size_t> symbols() const;
  bool validates() const;
};

/// A job for each seed, and unless the agent is pooled, those for each of learning_symbols() in turn. Each is named
/// after `first`.
std::vector<Job> jobs_like(const Job& first);

/// The job's agent, with the histories numbered as its symbols(). Every trial and fold uses the same random seeds, so
/// that they differ by their settings and not by luck.
agent::AgentSpec agent_spec(const Job& job);

/// All that is known of a job beside its weights.
struct JobRecord {
  std::size_t updates = 0;
  bool finished = false;
  bool diverged = false;
  bool stopped_early = false;
  std::vector<CurvePoint> curve;
  std::vector<env::Action> validation;  ///< The chosen checkpoint's decisions, symbol after symbol.
  agent::Support support;
  std::vector<Warning> warnings;
  std::string engine;
};

/// The point whose weights a job keeps after `updates` updates: the latest with the best validation score, or simply
/// the latest when it does not choose on validation. Null before the first point.
const CurvePoint* chosen_point(const Job& job, const JobRecord& record,
                               std::size_t updates = std::numeric_limits<std::size_t>::max());

/// Validations since the score last rose above all before it.
std::size_t validations_without_gain(const JobRecord& record);

/// The account that trades the validation bars of one or more jobs, which differ only in their symbol.
class ValidationAccount {
 public:
  explicit ValidationAccount(std::span<const Job> jobs);

  /// `decisions` are the jobs' JobRecord::validation, end to end.
  env::Ledger play(std::span<const env::Action> decisions, std::size_t fold) const;
  const env::Bars& calendar() const { return basket_.calendar(); }

 private:
  const Dataset* data_;
  std::vector<std::size_t> symbols_;
  env::Basket basket_;
};

/// The aim of the scenario's choice rule, where higher is better: minus the tail loss for cvar, else the net profit.
double validation_score(const Scenario& scenario, const env::Ledger& ledger);

}  // namespace barq::scenarios
