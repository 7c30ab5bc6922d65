#include <fmt/format.h>

#include "cli/command.hpp"
#include "config/manual.hpp"

namespace barq::cli {
namespace {

int print_schema(const Arguments& arguments) {
  fmt::print("{}", arguments.has("markdown") ? scenarios::scenario_reference() : scenarios::scenario_schema());
  return exit_done;
}

}  // namespace

Command schema_command() {
  return {.name = "schema",
          .summary = "Print the JSON Schema of scenarios, for completion in an editor",
          .options = {{"markdown", "", "Print every key with its default and meaning instead"}},
          .examples = {"barq schema > scenario.schema.json", "barq schema --markdown | grep gamma"},
          .run = print_schema};
}

}  // namespace barq::cli
