#include "cli/common.hpp"
#include "cli/results.hpp"
#include "study/judge/evaluation.hpp"

namespace barq::cli {
namespace {

int evaluate_run(const Arguments& arguments) {
  const scenarios::Period period = judged_period(arguments);
  auto opening = open_device_soon(arguments);
  const auto deployment = scenarios::Deployment::load(arguments.operand(), model_overrides(arguments));
  const env::Range range = deployment.range(period);
  const kernels::Device device = announced(arguments, opening.get());
  scenarios::FolderStore folder = output_folder(arguments);
  warn(evaluate_model(device, deployment, range, folder).warnings);
  print_outcome(folder);
  return exit_done;
}

}  // namespace

Command evaluate_command() {
  return {.name = "evaluate",
          .summary = "Judge a saved agent on other bars",
          .details =
              "RUN is a run folder or its model file. The agent trades under the market rules that it trained "
              "with, unless --set changes them. A warning says where the bars overlap what it trained on.",
          .operands = {"RUN"},
          .options = {bars_option(),
                      out_option(),
                      force_option(),
                      {"from", "TIME", "Trade from this time; earlier bars only fill the window"},
                      {"to", "TIME", "Trade up to and with this time or day"},
                      choice_option(),
                      set_option(),
                      device_option()},
          .examples = {"barq evaluate runs/eurusd --data EURUSD_H1_new.csv --from 2025-01-01 --out runs/2025",
                       "barq evaluate runs/eurusd --data GBPUSD_H1.csv --choice cvar --out runs/gbpusd"},
          .run = evaluate_run};
}

}  // namespace barq::cli
