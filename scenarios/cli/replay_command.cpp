#include "cli/common.hpp"
#include "cli/results.hpp"
#include "study/judge/evaluation.hpp"

namespace barq::cli {
namespace {

int replay_actions(const Arguments& arguments) {
  const scenarios::Period period = judged_period(arguments);
  const scenarios::Scenario scenario = load_scenario(arguments);
  scenarios::FolderStore folder = output_folder(arguments);
  warn(replay_decisions(scenario, {}, {arguments.text("actions").value_or("")}, folder, period).warnings);
  print_outcome(folder);
  return exit_done;
}

}  // namespace

Command replay_command() {
  return {.name = "replay",
          .summary = "Trade given decisions through the market, and judge them",
          .details =
              "Each row of the file is the time of the bar observed and buy, sell or flat; with several symbols the "
              "rows are time,symbol,action. The order fills at "
              "the next bar's open, and the position is held on bars without a row. Nothing is learned or "
              "split, and no OpenCL device is needed.",
          .operands = {"SCENARIO"},
          .options = {{.name = "actions", .value = "FILE", .help = "The time,action rows", .required = true},
                      out_option(),
                      force_option(),
                      {"from", "TIME", "Judge from this time (default: the first decision)"},
                      {"to", "TIME", "Judge up to and with this time or day"},
                      set_option(),
                      data_option()},
          .examples = {"barq replay eurusd.yaml --actions my_signals.csv --out runs/signals"},
          .run = replay_actions};
}

}  // namespace barq::cli
