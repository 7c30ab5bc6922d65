#include "study/train/refit.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "study/judge/provenance.hpp"
#include "study/store/identity.hpp"
#include "study/train/ensemble.hpp"

namespace barq::scenarios {
namespace {

struct RefitChoice {
  std::size_t trial = 0;
  std::size_t updates = 0;
};

/// The summary is the source, so that a run which finished long ago can still be refitted.
RefitChoice read_refit_choice(const Design& design, const Store& store) {
  try {
    const auto summary = nlohmann::json::parse(store.summary());
    const RefitChoice choice{design.searches() ? summary.at("tune").at("best_trial").get<std::size_t>() : 0,
                             summary.at("training").at("chosen_updates").get<std::size_t>()};
    const bool known = choice.trial < design.trials.size() && !design.trials[choice.trial].skipped();
    if (known && choice.updates > 0 && choice.updates <= design.trials[choice.trial].scenario.training.updates) {
      return choice;
    }
  } catch (const nlohmann::json::exception&) {  // Refused below, like values that do not fit the design.
  }
  throw InputError("Cannot refit: the run's summary.json is not as barq wrote it. Run again with --force.");
}

std::string refit_summary(const Ensemble& ensemble, const Job& job) {
  const env::Bars& bars = job.trial->data->calendar();
  const env::Range train = job.split().train;
  nlohmann::ordered_json summary{
      {"format", run_folder_format},
      {"command", "refit"},
      {"verdict", nullptr},
      {"note",
       "This model was trained on all bars, so it has no verdict of its own. The verdict in the folder above "
       "is of the same settings trained on fewer bars."},
      {"updates", job.until},
      {"seeds", ensemble.model.weights.size()},
      {"warnings", nlohmann::ordered_json::array()}};
  summary["split"]["train"] = {{"first", env::format_time(bars.time[train.begin])},
                               {"last", env::format_time(bars.time[train.end - 1])},
                               {"bars", train.size()}};
  for (const Warning& warning : ensemble.warnings) {
    summary["warnings"].push_back({{"code", warning.code}, {"message", warning.message}});
  }
  return summary.dump(2, ' ', false, nlohmann::json::error_handler_t::replace) + "\n";
}

}  // namespace

void refit_run(const Design& design, const Scheduler& scheduler, Store& store) {
  const RefitChoice choice = read_refit_choice(design, store);
  Trial trial = design.trials[choice.trial];
  auto data = std::make_shared<Dataset>(*trial.data);
  const env::Range all = env::observable_bars(data->calendar(), trial.scenario.features);
  data->splits = {{.train = all, .validation = {all.end, all.end}, .test = {all.end, all.end}}};
  trial.data = data;
  trial.scenario.run.validate_every = 0;
  trial.scenario.run.patience = 0;

  const std::vector<Job> jobs = jobs_like({.trial = &trial, .name = "refit", .until = choice.updates});
  scheduler.train(jobs, "refitting");
  if (!scheduler.ranks.leads()) return;

  Ensemble ensemble = gather_ensemble(jobs, scheduler);
  note_refit(ensemble.model);
  store.save_refit(ensemble.model, refit_summary(ensemble, jobs.front()));
}

}  // namespace barq::scenarios
