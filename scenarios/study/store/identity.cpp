#include "study/store/identity.hpp"

#include <fmt/format.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <fstream>
#include <nlohmann/json.hpp>
#include <set>

#include "config/load.hpp"

namespace barq::scenarios {
namespace {

constexpr const char* restart_advice = "Undo that, or start again with --force or another --out.";

template <typename T>
std::uint64_t hash_values(const std::vector<T>& values, std::uint64_t seed) {
  return values.empty() ? seed : XXH64(values.data(), values.size() * sizeof(T), seed);
}

/// It hashes the bars as read, so the same bars may be moved or saved in another form.
nlohmann::json describe_bars(const env::Bars& bars) {
  std::uint64_t hash = hash_values(bars.time, 0);
  for (const auto* column : {&bars.open, &bars.high, &bars.low, &bars.close, &bars.volume, &bars.spread}) {
    hash = hash_values(*column, hash);
  }
  for (const env::Column& column : bars.extra) hash = hash_values(column.values, hash);
  return {{"extent", fmt::format("{} bars from {} to {}", bars.size(), env::format_time(bars.time.front()),
                                 env::format_time(bars.time.back()))},
          {"hash", fmt::format("{:016x}", hash)}};
}

/// Several symbols are described one by one, each with the hash of its name.
nlohmann::json describe_source(const BarSource& source) {
  nlohmann::json description = describe_bars(*source.bars);
  for (const Symbol& symbol : source.symbols) {
    if (source.symbols.size() > 1)
      description["symbols"].push_back({XXH64(symbol.name.data(), symbol.name.size(), 0), describe_bars(*symbol.bars)});
  }
  return description;
}

std::string hash_rates(const Design& design) {
  std::uint64_t hash = 0;
  std::set<const Terms*> seen;
  for (const Trial& trial : design.trials) {
    if (trial.skipped() || !seen.insert(trial.terms.get()).second) continue;
    for (const env::PairHistory& rate : trial.terms->rates) {
      hash = hash_values(rate.bars->close, hash_values(rate.bars->open, hash_values(rate.bars->time, hash)));
    }
  }
  return hash == 0 ? "" : fmt::format("{:016x}", hash);
}

/// The first symbol that differs or is new, or else the source's name.
std::string changed_part(const BarSource& source, const nlohmann::json& was, const nlohmann::json& is) {
  const nlohmann::json before = was.value("symbols", nlohmann::json::array());
  for (std::size_t index = 0; is.contains("symbols") && index < source.symbols.size(); ++index) {
    if (index >= before.size() || before[index] != is["symbols"][index]) return source.symbols[index].name;
  }
  return source.name;
}

std::string hash_start_models(const Design& design) {
  std::uint64_t hash = 0;
  std::set<const agent::Model*> seen;
  for (const Trial& trial : design.trials) {
    if (trial.skipped() || !trial.data->start || !seen.insert(trial.data->start.get()).second) continue;
    for (const std::vector<float>& weights : trial.data->start->weights) hash = hash_values(weights, hash);
  }
  return fmt::format("{:016x}", hash);
}

/// The files' contents are compared, not their names, and checkpoints change no result.
Scenario without_incidentals(Scenario scenario) {
  if (!scenario.data.synthetic) scenario.data.file = "/bars";
  scenario.data.files.clear();
  scenario.rates.clear();
  if (!scenario.run.start_from.empty()) scenario.run.start_from = "/model";
  scenario.run.checkpoint_every.reset();
  return scenario;
}

nlohmann::json identity_of(const Design& design, const std::string& device_name) {
  nlohmann::json identity{{"format", run_folder_format},
                          {"command", design.searches() ? "tune" : "run"},
                          {"scenario", to_yaml(without_incidentals(design.scenario))},
                          {"start_from", hash_start_models(design)},
                          {"device", device_name},
                          {"checkpoints_name_run", true}};
  for (const auto& source : design.sources) identity["data"].push_back(describe_source(*source));
  if (const std::string rates = hash_rates(design); !rates.empty()) identity["rates"] = rates;
  return identity;
}

/// A search sets its keys in every trial, so their values outside tune.space mean nothing. The folder's own
/// scenario.yaml holds the winner's.
std::string scenario_changes(Scenario before, const Design& design, const std::filesystem::path& record) {
  Scenario now = design.scenario;
  const auto first = std::find_if(design.trials.begin(), design.trials.end(), [](auto& one) { return !one.skipped(); });
  if (before.tune == now.tune) {
    for (Scenario* scenario : {&before, &now}) {
      for (std::size_t axis = 0; axis < now.tune.space.size(); ++axis) {
        set_key(*scenario, now.tune.space[axis].path, first->values[axis], record.string());
      }
    }
    if (!before.split.embargo && now.split.embargo == design.common_embargo) now.split.embargo.reset();
  }
  for (Scenario* scenario : {&before, &now}) *scenario = fit_to_symbols(*scenario, first->data->symbols());
  std::string changes;
  for (const Difference& change : differences(without_incidentals(before), without_incidentals(now))) {
    changes += fmt::format("\n  {} was {} and is now {}", change.path, change.before, change.after);
  }
  return changes;
}

void require_same_run(const RunFolder& folder, const Design& design, const nlohmann::json& before,
                      const nlohmann::json& now) {
  const auto refuse = [&](const std::string& cause) {
    throw InputError(fmt::format("Cannot resume {}: {}", folder.path().string(), cause));
  };
  if (before.at("format") != run_folder_format) {
    refuse(fmt::format("it is of format {}, and this barq reads format {}. Use a newer barq.",
                       before.at("format").dump(), run_folder_format));
  }
  if (before.at("command") != now.at("command")) {
    refuse(fmt::format("`barq {}` began it. Resume it with that command.", before.at("command").get<std::string>()));
  }
  const std::filesystem::path record = folder.state_path() / "identity.json";
  const std::string changes =
      scenario_changes(parse_stored_scenario(before.at("scenario").get<std::string>(), record), design, record);
  if (!changes.empty()) refuse(fmt::format("the scenario has changed.{}\n{}", changes, restart_advice));
  for (std::size_t index = 0; index < design.sources.size(); ++index) {
    const auto& was = before.at("data").at(index);
    const auto& is = now.at("data").at(index);
    if (was == is) continue;
    const std::string extent = is.at("extent").get<std::string>();
    refuse(fmt::format("the data in {} has changed: {}. {}", changed_part(*design.sources[index], was, is),
                       was.at("extent") == extent
                           ? fmt::format("it still has {}, but their values differ", extent)
                           : fmt::format("it had {}, and now has {}", was.at("extent").get<std::string>(), extent),
                       restart_advice));
  }
  if (before.value("rates", "") != now.value("rates", "")) {
    refuse(fmt::format("the files of market.rates have changed. {}", restart_advice));
  }
  if (before.at("start_from") != now.at("start_from")) {
    refuse(fmt::format("the model that training.start_from names has changed. {}", restart_advice));
  }
}

/// A finished run has no checkpoints left to make a file from.
void require_whole_results(const RunFolder& folder) {
  const auto refusal = [&](const std::string& cause) {
    return InputError(fmt::format("Cannot resume {}: {} Put back a copy, or train again with --force.",
                                  folder.path().string(), cause));
  };
  if (const auto name = folder.missing_file())
    throw refusal(fmt::format("it has finished, but its {} is missing.", *name));
  try {
    agent::load_model(folder.path() / file_names::model);
  } catch (const InputError& error) {
    throw refusal(fmt::format("its {} is damaged ({}).", file_names::model, error.what()));
  }
}

}  // namespace

std::optional<Warning> prepare_folder(RunFolder& folder, const Design& design, const std::string& device_name) {
  const nlohmann::json now = identity_of(design, device_name);
  const auto recorded = folder.record(RunFolder::Record::identity);
  if (folder.mode() != RunFolder::Mode::resume || !recorded) {
    if (folder.mode() == RunFolder::Mode::resume && folder.has(file_names::summary)) {
      throw InputError(
          fmt::format("Cannot resume {}: it holds results, but no record of a run. Give another --out, or "
                      "replace them with --force.",
                      folder.path().string()));
    }
    folder.clear(design.inputs());
    folder.set_record(RunFolder::Record::identity,
                      now.dump(2, ' ', false, nlohmann::json::error_handler_t::replace) + "\n");
    return std::nullopt;
  }
  try {
    const auto before = nlohmann::json::parse(*recorded);
    require_same_run(folder, design, before, now);
    if (folder.record(RunFolder::Record::outcome)) require_whole_results(folder);
    folder.remove_partial_files();
    const auto first_device = before.at("device").get<std::string>();
    if (first_device == device_name || is_finished(folder)) return std::nullopt;
    return Warning{"other_device", fmt::format("This run began on {}. It goes on, but will not match an unbroken run "
                                               "bit for bit.",
                                               first_device)};
  } catch (const nlohmann::json::exception&) {
    throw InputError(fmt::format("Cannot resume {}: {}/identity.json is damaged. Start again with --force.",
                                 folder.path().string(), file_names::state));
  }
}

std::optional<std::size_t> scenario_format_of(const std::filesystem::path& run) {
  const std::filesystem::path record = run / file_names::state / "identity.json";
  const auto identity = nlohmann::json::parse(std::ifstream(record), nullptr, false);
  // prepare_folder() refuses a record that is damaged or too new.
  if (!identity.contains("format") || identity["format"] != run_folder_format) return std::nullopt;
  if (!identity.contains("scenario") || !identity["scenario"].is_string()) return std::nullopt;
  return parse_stored_scenario(identity["scenario"].get<std::string>(), record).format;
}

bool is_finished(const RunFolder& folder) {
  return folder.record(RunFolder::Record::outcome) && folder.has(file_names::summary) && folder.has(file_names::model);
}

}  // namespace barq::scenarios
