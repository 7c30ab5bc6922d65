#include <fmt/format.h>

#include "cli/common.hpp"
#include "config/load.hpp"

namespace barq::cli {
namespace {

int print_resolved_scenario(const Arguments& arguments) {
  fmt::print("{}", scenarios::to_yaml(load_scenario(arguments)));
  return exit_done;
}

}  // namespace

Command check_command() {
  return {.name = "check",
          .summary = "Check a scenario's keys and print it with every default filled in",
          .details = "It reads no bars and needs no device.",
          .operands = {"SCENARIO"},
          .options = {set_option(), data_option()},
          .examples = {"barq check eurusd.yaml --set agent.gamma=0.99"},
          .run = print_resolved_scenario};
}

}  // namespace barq::cli
