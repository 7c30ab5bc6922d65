#include <fmt/format.h>

#include <filesystem>
#include <optional>
#include <vector>

#include "cli/common.hpp"
#include "cli/results.hpp"
#include "export/expert/expert.hpp"
#include "export/export_files.hpp"
#include "export/guide.hpp"
#include "export/policy_graph.hpp"
#include "export/vectors.hpp"
#include "study/judge/evaluation.hpp"
#include "study/judge/provenance.hpp"
#include "study/plan/dataset.hpp"
#include "study/plan/design.hpp"
#include "study/train/inputs.hpp"

namespace barq::cli {
namespace {

std::filesystem::path onnx_path(const Arguments& arguments) {
  std::filesystem::path path = arguments.text("onnx").value_or("");
  if (!path.has_filename() || !std::filesystem::is_directory(std::filesystem::absolute(path).parent_path())) {
    throw InputError(fmt::format("--onnx {} cannot be written. Name a file in a folder that exists.", path.string()));
  }
  return path;
}

/// The policy to export: as trained, or as it trades the symbol of --data.
struct Exported {
  std::filesystem::path model_file;
  agent::Model model;
  scenarios::Scenario scenario;
  std::optional<scenarios::Deployment> deployment;
};

Exported load_exported(const Arguments& arguments) {
  const std::filesystem::path file = scenarios::model_path(arguments.operand());
  agent::Model model = agent::load_model(file);
  const scenarios::Scenario scenario = scenarios::scenario_of(model, file, model_overrides(arguments));
  if (!arguments.has("data")) {
    if (!model.others.empty()) {
      throw InputError("This model has an agent for each symbol. Give --data with the file of the one to export.");
    }
    model.choice = {scenario.agent.choice, scenario.agent.cvar_alpha};
    model.long_only = model.long_only || scenario.market.long_only;
    return {file, std::move(model), scenario};
  }
  auto deployment = scenarios::Deployment::of(std::move(model), file, model_overrides(arguments));
  if (deployment.source.symbols.size() > 1) throw InputError("barq export takes one symbol. Give --data one file.");
  warn(deployment.source.warnings);
  return {file, deployment.model_of(0), scenario, std::move(deployment)};
}

env::Bars example_bars(const Exported& exported) {
  const auto& deployment = exported.deployment;
  if (!deployment) return scenarios::made_up_bars(exported.model);
  return scenarios::reads_cost(exported.model.features) ? scenarios::with_cost(deployment->market_of(0))
                                                        : *deployment->source.bars;
}

void write_files(const Arguments& arguments, const Exported& exported, const std::vector<scenarios::ExportFile>& files,
                 std::string_view option) {
  base::Outputs outputs(exported.deployment ? files_read(exported.model_file, exported.scenario)
                                            : std::vector{exported.model_file});
  warn(write_export(files, outputs, option, arguments.has("force")));
  for (const scenarios::ExportFile& file : files) fmt::print("{:<10}{}\n", file.what, file.path.string());
}

void export_onnx(const Arguments& arguments) {
  const std::filesystem::path path = onnx_path(arguments);
  const auto beside = [&](const char* ending) { return std::filesystem::path(path).replace_extension(ending); };
  const Exported exported = load_exported(arguments);
  const agent::Model& model = exported.model;
  const env::Bars bars = example_bars(exported);
  const scenarios::OnnxGraph graph = scenarios::policy_graph(model);
  const std::filesystem::path vectors = beside(".vectors.json");
  const std::string guide =
      scenarios::porting_guide(model, exported.scenario.market, graph, vectors.filename().string());
  write_files(arguments, exported,
              {{path, "Model", graph.serialise(guide)},
               {beside(".features.md"), "Formulas", guide},
               {vectors, "Examples", scenarios::worked_vectors(open_device(arguments), model, bars)}},
              "--onnx");
}

void export_expert(const Arguments& arguments) {
  const std::filesystem::path folder = arguments.text("mql5").value_or("");
  const Exported exported = load_exported(arguments);
  const std::string symbol = exported.deployment ? exported.deployment->source.symbols.front().name : "";
  const std::vector<scenarios::ExportFile> files = scenarios::expert_files(
      {exported.model, exported.model_file, exported.scenario, symbol}, folder, [&] { return open_device(arguments); });
  std::error_code failure;
  std::filesystem::create_directories(folder, failure);
  if (failure) {
    throw InputError(
        fmt::format("--mql5 {} cannot be a folder: {}. Give another.", folder.string(), failure.message()));
  }
  write_files(arguments, exported, files, "--mql5");
}

int export_policy(const Arguments& arguments) {
  if (arguments.has("onnx") == arguments.has("mql5")) {
    throw InputError("Give one of --mql5 DIR and --onnx FILE. See `barq export --help`.");
  }
  (arguments.has("onnx") ? export_onnx : export_expert)(arguments);
  return exit_done;
}

}  // namespace

Command export_command() {
  return {.name = "export",
          .summary = "Write a saved agent as a MetaTrader 5 Expert Advisor or an ONNX model",
          .details =
              "RUN is a run folder or its model file. The Expert Advisor comes with its model and a page on installing "
              "it. The model of --onnx holds the scaler, every seed's network and "
              "the choice rule. Beside NAME.onnx go NAME.features.md, with the inputs, the outputs and the "
              "features' formulas, and NAME.vectors.json, with worked examples to check a port against.",
          .operands = {"RUN"},
          .options = {{"mql5", "DIR", "The folder to write an Expert Advisor in"},
                      {"onnx", "FILE", "The model file to write, for code of your own"},
                      {"data", "FILE", "Export for this file's symbol; --onnx works its examples on the last bars"},
                      choice_option(),
                      {"force", "", "Replace files that are not earlier exports"},
                      set_option(),
                      device_option()},
          .examples = {"barq export runs/eurusd --mql5 eurusd_expert",
                       "barq export runs/eurusd --onnx policy.onnx --data EURUSD_H1.csv"},
          .run = export_policy};
}

}  // namespace barq::cli
