#include "cli/common.hpp"
#include "cli/training.hpp"

namespace barq::cli {
namespace {

int run_scenario(const Arguments& arguments) {
  scenarios::Scenario scenario = load_scenario(arguments);
  if (!scenario.tune.space.empty()) note(arguments, "barq run leaves tune.space alone; barq tune searches it.");
  scenario.tune = {};
  return conduct_study(arguments, scenario);
}

}  // namespace

Command run_command() {
  return {
      .name = "run",
      .summary = "Train, pick checkpoints on validation, and judge once on held-out bars",
      .details =
          "SCENARIO is a YAML file, or the name of a ready-made one such as demo. Ctrl-C saves the run, and "
          "--resume then ends with the same files as an unbroken run.",
      .operands = {"SCENARIO"},
      .options = training_options(),
      .examples = {"barq run demo --out runs/demo", "barq run eurusd.yaml --out runs/eurusd --set agent.gamma=0.99"},
      .run = run_scenario};
}

}  // namespace barq::cli
