#include "study/study.hpp"

#include <algorithm>
#include <utility>

#include "study/judge/held_out.hpp"
#include "study/judge/looks.hpp"
#include "study/train/c51_learner.hpp"
#include "study/train/refit.hpp"
#include "study/train/selection.hpp"

namespace barq::scenarios {
namespace {

/// Gives whether training is left to do.
bool begin_run(const Design& design, const kernels::Device& device, Store& store, const Monitor& monitor) {
  store.open();
  if (const auto warning = store.begin(design, device.info().name)) monitor.warn(*warning);
  if (store.finished()) return false;
  monitor.training_begins(design);
  for (const Warning& warning : design.warnings()) monitor.warn(warning);
  return true;
}

void warn_of_the_rest(const Design& design, const Result& result, const Monitor& monitor) {
  const std::vector<Warning> shown = design.warnings();
  for (const Warning& warning : result.warnings) {
    if (std::find(shown.begin(), shown.end(), warning) == shown.end()) monitor.warn(warning);
  }
}

}  // namespace

std::optional<Outcome> run_study(const Scenario& scenario, const Sources& sources, Store& store, const Monitor& monitor,
                                 const StudyOptions& options) {
  const Ranks& ranks = options.ranks;
  const Design design = design_study(scenario, sources);
  const kernels::Device device = options.open_device();
  C51Learner learner(device, MemoryBudget::of(device, options.memory_limit, ranks.ranks_on_host()), store.jobs(),
                     options.build_helper);
  require_memory(learner, design);
  monitor.accepted();

  const Scheduler scheduler{learner, store.jobs(), ranks, monitor};
  std::optional<Outcome> outcome;
  if (ranks.agree(ranks.leads() && begin_run(design, device, store, monitor), monitor)) {
    Search search = select_trials(design, scheduler);
    if (ranks.leads()) {
      outcome = evaluate_winners(design, std::move(search), scheduler, device);
      store.save(*outcome);
      count_later_looks(outcome->result);
      warn_of_the_rest(design, outcome->result, monitor);
    }
  }
  if (ranks.leads()) monitor.judged(outcome ? &outcome->result : nullptr);

  if (options.refit && ranks.agree(ranks.leads() && !store.has_refit(), monitor)) refit_run(design, scheduler, store);
  ranks.leave(monitor);
  if (ranks.leads()) store.drop_checkpoints();
  return outcome;
}

}  // namespace barq::scenarios
