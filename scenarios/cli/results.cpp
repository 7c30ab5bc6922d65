#include "cli/results.hpp"

#include <fmt/format.h>

#include "report/renderers.hpp"
#include "report/text.hpp"

namespace barq::cli {
namespace {

std::optional<env::GivenTime> time_limit(const Arguments& arguments, const std::string& option) {
  const auto text = arguments.text(option);
  if (!text) return std::nullopt;
  if (const auto time = option == "to" ? env::parse_given_end_time(*text) : env::parse_given_time(*text)) return time;
  throw InputError(fmt::format("--{} is '{}', which is not a time. Write 2024-03-01 or 2024-03-01T14:00:00.", option,
                               scenarios::printable(*text)));
}

}  // namespace

scenarios::FolderStore output_folder(const Arguments& arguments) {
  using Mode = scenarios::RunFolder::Mode;
  if (arguments.has("resume") && arguments.has("force")) {
    throw InputError("--resume goes on with a run and --force replaces it. Give one of them.");
  }
  const Mode mode = arguments.has("resume") ? Mode::resume : arguments.has("force") ? Mode::force : Mode::fresh;
  return {arguments.text("out").value_or(""), mode, scenarios::renderers()};
}

void print_outcome(const scenarios::FolderStore& folder) {
  fmt::print("{}\nReport: {}\n", folder.text(),
             scenarios::printable((folder.path() / scenarios::file_names::report).string()));
}

scenarios::Period judged_period(const Arguments& arguments) {
  return {time_limit(arguments, "from"), time_limit(arguments, "to")};
}

Option bars_option() {
  return {.name = "data",
          .value = "FILE",
          .help = "The bars to use: a file, a folder or a pattern",
          .required = true,
          .repeatable = true};
}

Option choice_option() { return {"choice", "RULE", "Choose by mean, cvar, probability or mode (default: as trained)"}; }

scenarios::Overrides model_overrides(const Arguments& arguments) {
  scenarios::Overrides overrides{arguments.all("set")};
  overrides.set_data(arguments.all("data"));
  constexpr auto rules = names_of(agent::Choice{});
  if (const auto rule = arguments.choice("choice", {rules.begin(), rules.end()})) {
    overrides.settings.push_back("agent.choice=" + *rule);
  }
  return overrides;
}

}  // namespace barq::cli
