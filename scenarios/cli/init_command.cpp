#include <fmt/format.h>

#include "cli/bar_file.hpp"
#include "config/starter.hpp"
#include "study/plan/bar_files.hpp"

namespace barq::cli {
namespace {

int print_starter_scenario(const Arguments& arguments) {
  const scenarios::Scenario scenario = scenario_for_bar_file(arguments);
  const auto symbols =
      scenarios::read_symbol_files(scenarios::expand_paths(scenario.data.paths()), scenario.read_options());
  warn(scenarios::merged_warnings(symbols));
  fmt::print("{}", scenarios::starter_scenario(scenario.data.paths(), symbols, arguments.all("set")));
  return exit_done;
}

}  // namespace

Command init_command() {
  return {.name = "init",
          .summary = "Print a commented starter scenario fitted to a bar file, or to several",
          .details = "What --set changes is kept in the scenario. Check its costs against your broker's.",
          .operands = {"FILE..."},
          .options = {set_option()},
          .examples = {"barq init EURUSD_H1.csv > eurusd.yaml",
                       "barq init EURUSD_M1.csv --set data.resample=1h > eurusd.yaml", "barq init fx/ > fx.yaml"},
          .run = print_starter_scenario};
}

}  // namespace barq::cli
