#pragma once

#include "cli/common.hpp"
#include "config/load.hpp"

namespace barq::cli {

/// For a command whose operands are bar files: the default scenario on them, after --set.
inline scenarios::Scenario scenario_for_bar_file(const Arguments& arguments) {
  scenarios::Overrides overrides{.settings = arguments.all("set")};
  overrides.set_data(arguments.operands());
  return scenarios::parse_scenario("{}", "scenario.yaml", overrides);
}

}  // namespace barq::cli
