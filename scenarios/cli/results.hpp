#pragma once

#include "cli/command.hpp"
#include "config/load.hpp"
#include "study/judge/evaluation.hpp"
#include "study/store/folder_store.hpp"

// What the commands that fill an output folder, or use a saved model, share.
namespace barq::cli {

/// The folder of --out, under --resume or --force.
scenarios::FolderStore output_folder(const Arguments& arguments);

/// Prints the summary and the report's path.
void print_outcome(const scenarios::FolderStore& folder);

Option bars_option();
Option choice_option();

/// --set, --data and --choice.
scenarios::Overrides model_overrides(const Arguments& arguments);

/// What --from and --to say.
scenarios::Period judged_period(const Arguments& arguments);

}  // namespace barq::cli
