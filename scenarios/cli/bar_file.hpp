#pragma once

#include "cli/common.hpp"
#include "config/load.hpp"

namespace barq::cli {

/// For a command whose operand is a bar file: the default scenario on that file, after --set.
inline scenarios::Scenario scenario_for_bar_file(const Arguments& arguments) {
  return scenarios::parse_scenario("{}", "scenario.yaml",
                                   {.settings = arguments.all("set"), .data_file = arguments.operand()});
}

}  // namespace barq::cli
