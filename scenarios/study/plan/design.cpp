#include "study/plan/design.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <map>
#include <set>
#include <utility>

#include "config/load.hpp"
#include "study/plan/forecasting.hpp"
#include "study/store/run_folder.hpp"
#include "study/train/first_stage.hpp"

namespace barq::scenarios {
namespace {

/// Reads each history and each model once, however many trials name it.
class DatasetLibrary {
 public:
  explicit DatasetLibrary(const Sources& given) : given_(given) {}

  std::shared_ptr<const BarSource> source(const Scenario& scenario) {
    for (const auto& [asked, loaded] : sources_) {
      if (same_source(*asked, scenario)) return loaded;
    }
    return sources_.emplace_back(&scenario, std::make_shared<BarSource>(load_source(scenario, given_))).second;
  }

  std::shared_ptr<const Terms> terms(const Scenario& scenario) {
    const auto bars = source(scenario);
    auto& known = terms_[{bars.get(), section_yaml(scenario, "market") + section_yaml(scenario, "reward")}];
    if (!known) known = std::make_shared<const Terms>(make_terms(scenario, bars));
    return known;
  }

  /// `layout` decides where the parts lie.
  std::shared_ptr<const Dataset> dataset(const Scenario& scenario, const env::FeatureSettings& layout,
                                         std::optional<Warning>& forecast_off) {
    Dataset wanted{.source = source(scenario), .features = scenario.features, .start = start_model(scenario)};
    wanted.splits = env::make_splits(wanted.calendar(), scenario.split, layout);
    if (reads_cost(wanted.features)) wanted.costs = terms(scenario);
    forecast_off = plan_forecast(scenario, wanted);
    for (const auto& known : datasets_) {
      if (*known == wanted) return known;
    }
    return datasets_.emplace_back(std::make_shared<Dataset>(std::move(wanted)));
  }

 private:
  std::shared_ptr<const agent::Model> start_model(const Scenario& scenario) {
    if (scenario.run.start_from.empty()) return nullptr;
    auto& model = models_[scenario.run.start_from];
    if (!model) model = std::make_shared<agent::Model>(agent::load_model(model_path(scenario.run.start_from)));
    if (!model->others.empty()) {
      throw InputError("training.start_from names a model with an agent for each symbol. Name one that has one agent.");
    }
    agent::require_features(*model, scenario.features);
    return model;
  }

  const Sources& given_;
  std::vector<std::pair<const Scenario*, std::shared_ptr<const BarSource>>> sources_;
  std::map<std::pair<const BarSource*, std::string>, std::shared_ptr<const Terms>> terms_;
  std::vector<std::shared_ptr<const Dataset>> datasets_;
  std::map<std::filesystem::path, std::shared_ptr<const agent::Model>> models_;
};

/// Sets the common embargo, and gives the features that need the most bars.
env::FeatureSettings align_trials(Design& design) {
  std::set<int> windows;
  env::FeatureSettings longest;
  for (const Trial& trial : design.trials) {
    if (trial.skipped()) continue;
    const env::FeatureSettings& features = trial.scenario.features;
    if (windows.empty() || env::bars_needed(features) > env::bars_needed(longest)) longest = features;
    windows.insert(features.window);
  }
  if (windows.size() > 1) design.common_embargo = *windows.rbegin();
  for (Trial& trial : design.trials) {
    if (!trial.scenario.split.embargo) trial.scenario.split.embargo = design.common_embargo;
  }
  return longest;
}

void attach_data(Trial& trial, DatasetLibrary& library, const env::FeatureSettings& longest, bool searches) {
  const Scenario& scenario = trial.scenario;
  require_known_symbols(scenario, *library.source(scenario));
  trial.terms = library.terms(scenario);
  trial.terms->basket();  // refuses rules that do not suit the prices
  trial.data = library.dataset(scenario, scenario.split.walk_forward ? longest : scenario.features, trial.forecast_off);
  const env::Split& split = trial.data->splits.front();
  if (split.test.empty()) {
    throw InputError(
        "split.test leaves no bars to judge the agent on. Hold some out, and add --refit to train on all.");
  }
  if (searches && split.validation.empty()) {
    throw InputError("split.validation leaves no bars to choose a trial on. Give it a share, such as 0.1.");
  }
  if (trial.data->start) agent_spec({.trial = &trial});
  if (trial.data->start && trial.data->forecasts()) forecast_settings({.trial = &trial});
  for (std::size_t fold = 0; fold < trial.data->splits.size(); ++fold) {
    if (!learning_symbols(*trial.data, fold).empty()) continue;
    throw InputError("No symbol has enough bars in the training part. Use longer histories, or change split.");
  }
}

/// Trials may differ in their bars, as when data.resample is searched.
void require_unseen_test(const Design& design) {
  env::Time last_seen = std::numeric_limits<env::Time>::min();
  env::Time first_held_out = std::numeric_limits<env::Time>::max();
  for (const Trial& trial : design.trials) {
    if (trial.skipped() || design.folds > 1 || !design.searches()) continue;
    const env::Split& split = trial.data->splits.front();
    last_seen = std::max(last_seen, trial.data->calendar().time[split.validation.end - 1]);
    first_held_out = std::min(first_held_out, trial.data->calendar().time[split.test.begin]);
  }
  if (last_seen < first_held_out) return;
  throw InputError(
      fmt::format("One trial of tune.space would validate until {}, and another holds out bars from {}. "
                  "Give split.test as a date, so that all hold out the same time.",
                  env::format_time(last_seen), env::format_time(first_held_out)));
}

}  // namespace

std::size_t Design::trained_trials() const {
  return static_cast<std::size_t>(
      std::count_if(trials.begin(), trials.end(), [](auto& one) { return !one.skipped(); }));
}

std::size_t Design::agents() const {
  std::size_t count = 0;
  for (const Trial& trial : trials) {
    const std::size_t each = trial.scenario.pooled || !trial.data ? 1 : trial.data->symbols();
    count += trial.skipped() ? 0 : folds * trial.scenario.seeds * each;
  }
  return count;
}

const Trial& Design::first_trial() const {
  return *std::find_if(trials.begin(), trials.end(), [](const Trial& one) { return !one.skipped(); });
}

std::vector<Warning> Design::warnings() const {
  std::vector<Warning> all = sources.front()->warnings;
  all.insert(all.end(), first_trial().terms->warnings.begin(), first_trial().terms->warnings.end());
  if (const auto& off = first_trial().forecast_off; off && !searches()) all.push_back(*off);
  return all;
}

std::vector<std::filesystem::path> Design::inputs() const {
  std::set<std::filesystem::path> files;
  for (const Trial& trial : trials) {
    if (trial.skipped()) continue;
    files.insert(trial.data->source->files.begin(), trial.data->source->files.end());
    files.insert(trial.terms->rate_files.begin(), trial.terms->rate_files.end());
    if (trial.data->start) files.insert(model_path(trial.scenario.run.start_from));
  }
  return {files.begin(), files.end()};
}

Design design_study(const Scenario& scenario, const Sources& sources) {
  Design design{.scenario = scenario, .trials = expand_space(scenario)};
  const auto require_few_agents = [&] {
    if (design.agents() <= max_study_agents) return;
    throw InputError(
        fmt::format("This study has {} agents (trials x folds x seeds), and the limit is {}. Lower seeds, "
                    "or search fewer values.",
                    design.agents(), max_study_agents));
  };
  require_few_agents();

  DatasetLibrary library(sources);
  for (Trial& trial : design.trials) {
    // A file that cannot be read is a mistake to mend, not a combination to skip.
    if (!trial.skipped())
      trial.scenario = fit_to_symbols(trial.scenario, library.source(trial.scenario)->symbols.size());
  }
  const env::FeatureSettings longest = align_trials(design);
  for (Trial& trial : design.trials) {
    if (trial.skipped()) continue;
    const auto source = library.source(trial.scenario);
    try {
      attach_data(trial, library, longest, design.searches());
    } catch (const InputError& error) {
      trial.refusal = error.what();
      continue;
    }
    design.folds = trial.data->splits.size();
    if (std::find(design.sources.begin(), design.sources.end(), source) == design.sources.end()) {
      design.sources.push_back(source);
    }
  }
  if (design.trained_trials() == 0) {
    const std::string lead = design.searches() ? "No combination in tune.space is valid. The first: " : "";
    throw InputError(lead + design.trials.front().refusal);
  }
  require_few_agents();
  require_unseen_test(design);
  return design;
}

std::vector<env::Split> planned_splits(const Scenario& scenario, const BarSource& source) {
  return env::make_splits(*source.bars, scenario.split, fit_to_symbols(scenario, source.symbols.size()).features);
}

std::filesystem::path model_path(const std::filesystem::path& run) {
  if (!std::filesystem::is_directory(run)) return run;
  if (!std::filesystem::exists(run / file_names::model)) {
    throw InputError(fmt::format("{} holds no {}. Name a folder that barq run or barq tune has finished.", run.string(),
                                 file_names::model));
  }
  return run / file_names::model;
}

}  // namespace barq::scenarios
