#include "cli/common.hpp"
#include "cli/training.hpp"

namespace barq::cli {
namespace {

int tune_scenario(const Arguments& arguments) {
  const scenarios::Scenario scenario = load_scenario(arguments);
  if (scenario.tune.space.empty()) {
    throw InputError(arguments.operand() +
                     ": tune.space is empty, so there is nothing to search. List values for a key, such as "
                     "`tune: {space: {agent.gamma: [0, 0.9, 0.99]}}`.");
  }
  return conduct_study(arguments, scenario);
}

}  // namespace

Command tune_command() {
  return {.name = "tune",
          .summary = "Search tune.space on validation bars, and judge the winner once",
          .details =
              "A trial's score is that of its typical seed. DIR becomes the winner's run folder, with every "
              "trial in trials.csv. Under mpirun the ranks share the trials, one device each.",
          .operands = {"SCENARIO"},
          .options = training_options(),
          .examples = {"barq tune tune-support --data EURUSD_H1.csv --out runs/tuned",
                       "mpirun -n 4 barq tune study.yaml --out runs/study --resume"},
          .run = tune_scenario};
}

}  // namespace barq::cli
