#include "study/train/ensemble.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "study/judge/provenance.hpp"

namespace barq::scenarios {
namespace {

Ensemble gather_seeds(std::span<const Job> jobs, const Scheduler& scheduler) {
  const Job& first = jobs.front();
  const Dataset& data = *first.trial->data;
  Ensemble ensemble;
  std::size_t diverged = 0;
  for (const Job& job : jobs) {
    const SavedJob saved = scheduler.store.load(job);
    const JobRecord& record = saved.record;
    const CurvePoint* chosen = chosen_point(job, record);
    if (!record.finished || chosen == nullptr) throw Error(fmt::format("{} has not finished training.", job.name));
    ensemble.training.push_back({job.fold, job.seed, record.curve, record.diverged ? 0 : chosen->update,
                                 record.diverged, record.stopped_early,
                                 job.symbol ? data.source->symbols[*job.symbol].name : ""});
    if (record.diverged) {
      ++diverged;
      continue;
    }
    if (ensemble.seeds.empty()) {
      ensemble.model = scheduler.learner.empty_model(job, record);
      const std::optional<agent::Forecast>& forecast = ensemble.model.forecast;
      ensemble.engine = forecast ? forecast->findings.engine : record.engine;
      if (forecast) ensemble.warnings = forecast->findings.warnings;
    }
    ensemble.model.weights.push_back(saved.weights());
    ensemble.seeds.push_back(job.seed);
    ensemble.clipped_targets.low += chosen->clipped.low;
    ensemble.clipped_targets.high += chosen->clipped.high;
    ensemble.warnings.insert(ensemble.warnings.end(), record.warnings.begin(), record.warnings.end());
  }
  if (ensemble.seeds.empty()) {
    throw Error("Every seed diverged, so no model was saved. Lower training.learning_rate.");
  }
  ensemble.clipped_targets.low /= static_cast<double>(ensemble.seeds.size());
  ensemble.clipped_targets.high /= static_cast<double>(ensemble.seeds.size());
  note_provenance(ensemble.model, first);
  if (diverged > 0) {
    const std::string fold = data.splits.size() > 1 ? fmt::format(" in fold {}", first.fold) : "";
    ensemble.warnings.insert(ensemble.warnings.begin(),
                             {"diverged", fmt::format("{} of {} seeds diverged{} and are no part of the policy. "
                                                      "Lower training.learning_rate.",
                                                      diverged, jobs.size(), fold)});
  }
  return ensemble;
}

}  // namespace

Ensemble gather_ensemble(std::span<const Job> jobs, const Scheduler& scheduler) {
  const std::size_t seeds = jobs.front().scenario().seeds;
  Ensemble all = gather_seeds(jobs.first(seeds), scheduler);
  for (std::size_t first = seeds; first < jobs.size(); first += seeds) {
    Ensemble other = gather_seeds(jobs.subspan(first, seeds), scheduler);
    if (other.seeds != all.seeds) all.seeds.clear();
    all.model.others.push_back(std::move(other.model));
    all.training.insert(all.training.end(), other.training.begin(), other.training.end());
    for (const Warning& warning : other.warnings) {
      if (std::ranges::find(all.warnings, warning.code, &Warning::code) == all.warnings.end())
        all.warnings.push_back(warning);
    }
  }
  return all;
}

}  // namespace barq::scenarios
