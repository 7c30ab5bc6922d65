#include <fmt/format.h>

#include "cli/bar_file.hpp"
#include "config/starter.hpp"

namespace barq::cli {
namespace {

int print_starter_scenario(const Arguments& arguments) {
  const scenarios::Scenario scenario = scenario_for_bar_file(arguments);
  const env::BarFile file = env::read_bars(arguments.operand(), scenario.read_options());
  warn(file.warnings);
  fmt::print("{}", scenarios::starter_scenario(scenario.data.file, file, arguments.all("set")));
  return exit_done;
}

}  // namespace

Command init_command() {
  return {.name = "init",
          .summary = "Print a commented starter scenario fitted to a bar file",
          .details = "What --set changes is kept in the scenario. Check its costs against your broker's.",
          .operands = {"FILE"},
          .options = {set_option()},
          .examples = {"barq init EURUSD_H1.csv > eurusd.yaml",
                       "barq init EURUSD_M1.csv --set data.resample=1h > eurusd.yaml"},
          .run = print_starter_scenario};
}

}  // namespace barq::cli
