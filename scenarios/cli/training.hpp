#pragma once

#include <vector>

#include "cli/command.hpp"
#include "config/scenario.hpp"

// What `run` and `tune` share.
namespace barq::cli {

std::vector<Option> training_options();

/// Trains, chooses, judges and writes the run folder. Gives the exit status.
int conduct_study(const Arguments& arguments, const scenarios::Scenario& scenario);

}  // namespace barq::cli
