#include <fmt/format.h>

#include <filesystem>
#include <vector>

#include "cli/common.hpp"
#include "cli/results.hpp"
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

/// Gives the bars for the worked examples. Where each symbol has its own agent, `model` becomes that of the bars.
env::Bars example_bars(const Arguments& arguments, agent::Model& model) {
  if (!arguments.has("data")) {
    if (model.others.empty()) return scenarios::made_up_bars(model);
    throw InputError("This model has an agent for each symbol. Give --data with the file of the one to export.");
  }
  const auto deployment = scenarios::Deployment::load(arguments.operand(), model_overrides(arguments));
  if (deployment.source.symbols.size() > 1) throw InputError("barq export takes one symbol. Give --data one file.");
  warn(deployment.source.warnings);
  model = deployment.model_of(0);
  return scenarios::reads_cost(model.features) ? scenarios::with_cost(deployment.market_of(0))
                                               : *deployment.source.bars;
}

int export_policy(const Arguments& arguments) {
  const std::filesystem::path path = onnx_path(arguments);
  const auto beside = [&](const char* ending) { return std::filesystem::path(path).replace_extension(ending); };
  const std::filesystem::path model_file = scenarios::model_path(arguments.operand());
  agent::Model model = agent::load_model(model_file);
  const scenarios::Scenario scenario = scenarios::scenario_of(model, model_file, model_overrides(arguments));
  model.choice = {scenario.agent.choice, scenario.agent.cvar_alpha};
  model.long_only = model.long_only || scenario.market.long_only;

  const env::Bars bars = example_bars(arguments, model);
  const scenarios::OnnxGraph graph = scenarios::policy_graph(model);
  const std::filesystem::path vectors = beside(".vectors.json");
  const std::string guide = scenarios::porting_guide(model, scenario.market, graph, vectors.filename().string());
  const std::vector<scenarios::ExportFile> files{
      {path, "Model", graph.serialise(guide)},
      {beside(".features.md"), "Formulas", guide},
      {vectors, "Examples", scenarios::worked_vectors(open_device(arguments), model, bars)}};

  base::Outputs outputs(arguments.has("data") ? files_read(model_file, scenario) : std::vector{model_file});
  warn(write_export(files, outputs, "--onnx", arguments.has("force")));
  for (const scenarios::ExportFile& file : files) fmt::print("{:<10}{}\n", file.what, file.path.string());
  return exit_done;
}

}  // namespace

Command export_command() {
  return {.name = "export",
          .summary = "Write a saved agent's policy as an ONNX model",
          .details =
              "RUN is a run folder or its model file. The ONNX model holds the scaler, every seed's network and "
              "the choice rule. Beside NAME.onnx go NAME.features.md, with the inputs, the outputs and the "
              "features' formulas, and NAME.vectors.json, with worked examples to check a port against.",
          .operands = {"RUN"},
          .options = {{"onnx", "FILE", "The model file to write", true},
                      {"data", "FILE", "Work the examples on this file's last bars (default: on made-up bars)"},
                      choice_option(),
                      {"force", "", "Replace files that are not earlier exports"},
                      set_option(),
                      device_option()},
          .examples = {"barq export runs/eurusd --onnx policy.onnx --data EURUSD_H1.csv"},
          .run = export_policy};
}

}  // namespace barq::cli
