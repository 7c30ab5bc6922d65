#include "study/train/ensemble.hpp"

#include <fmt/format.h>

#include "study/judge/provenance.hpp"

namespace barq::scenarios {

Ensemble gather_ensemble(std::span<const Job> jobs, const Scheduler& scheduler, std::size_t tries) {
  const Job& first = jobs.front();
  const Dataset& data = *first.trial->data;
  Ensemble ensemble;
  std::size_t diverged = 0;
  for (const Job& job : jobs) {
    const SavedJob saved = scheduler.store.load(job);
    const JobRecord& record = saved.record;
    const CurvePoint* chosen = chosen_point(job.scenario(), record);
    if (!record.finished || chosen == nullptr) throw Error(fmt::format("{} has not finished training.", job.name));
    ensemble.training.push_back({job.fold, job.seed, record.curve, record.diverged ? 0 : chosen->update,
                                 record.diverged, record.stopped_early});
    if (record.diverged) {
      ++diverged;
      continue;
    }
    if (ensemble.seeds.empty()) {
      ensemble.model = scheduler.learner.empty_model(job, record);
      ensemble.engine = record.engine;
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
  note_provenance(ensemble.model, first, tries);
  if (diverged > 0) {
    const std::string fold = data.splits.size() > 1 ? fmt::format(" in fold {}", first.fold) : "";
    ensemble.warnings.push_back({"diverged", fmt::format("{} of {} seeds diverged{} and are no part of the policy. "
                                                         "Lower training.learning_rate.",
                                                         diverged, jobs.size(), fold)});
  }
  return ensemble;
}

}  // namespace barq::scenarios
