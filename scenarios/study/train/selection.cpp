#include "study/train/selection.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <utility>

#include "base/parallel.hpp"

namespace barq::scenarios {
namespace {

/// A trial in a fold, as of the last round that it took part in.
struct TrialResult {
  TrialRow row;
  std::vector<env::ReturnBlock> blocks;  ///< Of the typical seed's validation returns.
  bool has_survivor = false;             ///< Some seed did not diverge.

  /// A trial whose typical seed diverged has no score, and ranks below all that have one.
  bool beats(const TrialResult& other) const {
    return std::pair(row.score, has_survivor) > std::pair(other.row.score, other.has_survivor);
  }
};

/// Tail losses compare only with each other and at one level, so any other mix of choice rules goes by profit.
bool ranks_by_tail(const Design& design) {
  std::optional<double> level;
  for (const Trial& trial : design.trials) {
    if (trial.skipped()) continue;
    const agent::AgentSettings& settings = trial.scenario.agent;
    if (settings.choice != agent::Choice::cvar || level.value_or(settings.cvar_alpha) != settings.cvar_alpha) {
      return false;
    }
    level = settings.cvar_alpha;
  }
  return true;
}

/// One seed of a trial: one job, or one for each symbol, whose scores add up.
struct SeedResult {
  std::vector<Job> jobs;
  std::vector<env::Action> validation;
  std::optional<double> score;
  bool diverged = false;
};

/// After a resume, jobs may be past the round. Scores come from their curves, so the round ends as it did before.
void assess(TrialResult& trial, const std::vector<Job>& jobs, const JobStore& store, bool by_tail) {
  TrialRow& row = trial.row;
  row = {.trial = row.trial, .fold = row.fold, .values = row.values};
  std::vector<SeedResult> seeds(jobs.front().scenario().seeds);
  for (const Job& job : jobs) {
    const JobRecord record = store.load(job).record;
    const CurvePoint* point = chosen_point(job, record, job.until);
    if (point == nullptr) {
      throw Error(fmt::format("The checkpoint of {} is missing. All ranks must share the output folder.", job.name));
    }
    SeedResult& seed = seeds[job.seed];
    seed.jobs.push_back(job);
    seed.validation.insert(seed.validation.end(), record.validation.begin(), record.validation.end());
    seed.diverged = seed.diverged || (record.diverged && record.updates <= job.until);
    if (const auto score = by_tail ? point->validation_score : point->validation_profit) {
      seed.score = seed.score.value_or(0) + *score;
    }
    row.updates = std::max(row.updates, std::min(record.updates, job.until));
  }
  std::vector<std::optional<double>> scores;
  for (const SeedResult& seed : seeds) {
    const auto score = scores.emplace_back(seed.diverged ? std::nullopt : seed.score);
    row.diverged_seeds += seed.diverged ? 1 : 0;
    row.best_score = std::max(row.best_score, score);
    if (score && (!row.worst_score || score < row.worst_score)) row.worst_score = score;
  }
  trial.has_survivor = row.diverged_seeds < seeds.size();
  trial.blocks.clear();
  const std::size_t typical = typical_seed(scores);
  row.score = scores[typical];
  if (!row.score) {
    row.worst_score = row.best_score = std::nullopt;
    if (row.diverged_seeds > 0) row.status = TrialStatus::diverged;
    return;
  }
  const ValidationAccount account(seeds[typical].jobs);
  const env::Ledger ledger = account.play(seeds[typical].validation, row.fold);
  row.validation = env::measure(account.calendar(), ledger);
  trial.blocks = env::return_blocks(env::bar_returns(ledger));
}

std::optional<double> fold_overfit_probability(const std::vector<TrialResult>& fold) {
  std::vector<std::vector<env::ReturnBlock>> trials;
  for (const TrialResult& trial : fold) {
    if (trial.blocks.empty()) continue;
    if (!trials.empty() && trial.blocks.size() != trials.front().size()) return std::nullopt;
    trials.push_back(trial.blocks);
  }
  return env::overfit_probability(trials);
}

class Selection {
 public:
  Selection(const Design& design, const Scheduler& scheduler)
      : design_(design),
        scheduler_(scheduler),
        by_tail_(ranks_by_tail(design)),
        folds_(design.folds),
        remaining_(design.folds) {
    for (std::size_t fold = 0; fold < design.folds; ++fold) {
      for (std::size_t index = 0; index < design.trials.size(); ++index) {
        const Trial& trial = design.trials[index];
        folds_[fold].push_back({{index, fold, trial.values, TrialStatus::skipped, trial.refusal}});
        if (!trial.skipped()) remaining_[fold].push_back(index);
      }
    }
  }

  /// Afterwards each fold's remaining trials are in order, the best first and ties by number.
  void train_round(std::size_t round, const std::string& stage) {
    std::vector<TrialResult*> assessed;
    std::vector<Job> jobs;
    for (std::size_t fold = 0; fold < folds_.size(); ++fold) {
      std::sort(remaining_[fold].begin(), remaining_[fold].end());
      for (const std::size_t trial : remaining_[fold]) {
        assessed.push_back(&folds_[fold][trial]);
        for (Job& job : jobs_of(design_, trial, fold, round)) jobs.push_back(std::move(job));
      }
    }
    scheduler_.train(jobs, stage);
    base::parallel_for(assessed.size(), [&](std::size_t index) {
      const TrialRow& row = assessed[index]->row;
      assess(*assessed[index], jobs_of(design_, row.trial, row.fold, round), scheduler_.store, by_tail_);
    });
    for (std::size_t fold = 0; fold < folds_.size(); ++fold) {
      std::stable_sort(remaining_[fold].begin(), remaining_[fold].end(), [&](std::size_t one, std::size_t other) {
        return folds_[fold][one].beats(folds_[fold][other]);
      });
    }
  }

  void keep_best_share() {
    for (std::size_t fold = 0; fold < folds_.size(); ++fold) {
      const std::size_t kept = kernels::ceil_div(remaining_[fold].size(), design_.scenario.tune.factor);
      for (const std::size_t trial : std::span(remaining_[fold]).subspan(kept)) {
        TrialStatus& status = folds_[fold][trial].row.status;
        if (status == TrialStatus::done) status = TrialStatus::dropped;
      }
      remaining_[fold].resize(kept);
    }
  }

  Search outcome() const {
    const TuneSpec& tune = design_.scenario.tune;
    Search search{.method = std::string(names_of(tune.method).at(static_cast<std::size_t>(tune.method))),
                  .aim = by_tail_ ? "tail_return" : "net_profit",
                  .trials = design_.trained_trials(),
                  .skipped = design_.trials.size() - design_.trained_trials()};
    for (const TuneAxis& axis : tune.space) search.keys.push_back(axis.path);
    std::vector<bool> diverged(design_.trials.size());
    for (std::size_t fold = 0; fold < folds_.size(); ++fold) {
      require_survivor(fold);
      search.winners.push_back(search.rows.size() + remaining_[fold].front());
      for (const TrialResult& trial : folds_[fold]) {
        search.rows.push_back(trial.row);
        if (trial.row.status == TrialStatus::diverged) diverged[trial.row.trial] = true;
      }
      search.rows[search.winners.back()].winner = true;
    }
    search.diverged = static_cast<std::size_t>(std::count(diverged.begin(), diverged.end(), true));
    search.overfit_probability = mean_overfit_probability();
    return search;
  }

 private:
  void require_survivor(std::size_t fold) const {
    if (folds_[fold][remaining_[fold].front()].has_survivor) return;
    throw Error(
        fmt::format("Every agent{} diverged: its loss was not finite, so no model was saved. Lower "
                    "training.learning_rate or set training.clip_norm, and run again with --force.",
                    folds_.size() > 1 ? fmt::format(" of fold {}", fold) : ""));
  }

  std::optional<double> mean_overfit_probability() const {
    std::vector<std::optional<double>> each(folds_.size());
    base::parallel_for(each.size(), [&](std::size_t fold) { each[fold] = fold_overfit_probability(folds_[fold]); });
    double sum = 0;
    double count = 0;
    for (const std::optional<double>& one : each) {
      sum += one.value_or(0);
      count += one ? 1 : 0;
    }
    return count > 0 ? std::optional(sum / count) : std::nullopt;
  }

  const Design& design_;
  const Scheduler& scheduler_;
  bool by_tail_;
  std::vector<std::vector<TrialResult>> folds_;      ///< [fold][trial]
  std::vector<std::vector<std::size_t>> remaining_;  ///< The trials of each fold that still train.
};

}  // namespace

std::vector<Job> jobs_of(const Design& design, std::size_t trial, std::size_t fold, std::size_t round) {
  const Scenario& scenario = design.trials[trial].scenario;
  const std::size_t until = updates_after_round(design.scenario.tune, scenario, round);
  return jobs_like({.trial = &design.trials[trial],
                    .fold = fold,
                    .name = fmt::format("trial-{}-fold-{}", trial, fold),
                    .until = until,
                    .ends = until == scenario.training.updates});
}

std::size_t typical_seed(const std::vector<std::optional<double>>& scores) {
  std::vector<std::size_t> order(scores.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(), [&](std::size_t a, std::size_t b) { return scores[a] < scores[b]; });
  return order[(order.size() - 1) / 2];
}

Search select_trials(const Design& design, const Scheduler& scheduler) {
  Selection selection(design, scheduler);
  const std::size_t rounds = round_count(design.scenario.tune);
  for (std::size_t round = 0; round < rounds; ++round) {
    if (round > 0) selection.keep_best_share();
    selection.train_round(round, rounds == 1 ? "training" : fmt::format("round {} of {}", round + 1, rounds));
  }
  return selection.outcome();
}

}  // namespace barq::scenarios
