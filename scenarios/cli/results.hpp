#pragma once

#include <cstddef>
#include <string>

#include "cli/command.hpp"
#include "config/load.hpp"
#include "study/result.hpp"
#include "study/run_folder.hpp"

// What the commands that fill an output folder, or use a saved model, share.
namespace barq::cli {

/// The folder of --out, under --resume or --force.
scenarios::RunFolder open_folder(const Arguments& arguments);

/// Writes every file of the result but the model, summary.json last, and gives the summary for the terminal.
/// decisions.csv starts at `first_decision`.
std::string write_results(scenarios::RunFolder& folder, const scenarios::Result& result,
                          std::size_t first_decision = 0);

/// Prints the summary and the report's path.
void print_outcome(const scenarios::RunFolder& folder, const std::string& summary);

Option bars_option();
Option choice_option();

/// --set, --data and --choice.
scenarios::Overrides model_overrides(const Arguments& arguments);

}  // namespace barq::cli
