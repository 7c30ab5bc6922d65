#include "cli/results.hpp"

#include <fmt/format.h>

#include <future>
#include <sstream>

#include "report/html.hpp"
#include "report/summary.hpp"
#include "report/text.hpp"
#include "study/summary_json.hpp"
#include "study/tables.hpp"

namespace barq::cli {

scenarios::RunFolder open_folder(const Arguments& arguments) {
  using Mode = scenarios::RunFolder::Mode;
  if (arguments.has("resume") && arguments.has("force")) {
    throw InputError("--resume goes on with a run and --force replaces it. Give one of them.");
  }
  const Mode mode = arguments.has("resume") ? Mode::resume : arguments.has("force") ? Mode::force : Mode::fresh;
  return {arguments.text("out").value_or(""), mode};
}

std::string write_results(scenarios::RunFolder& folder, const scenarios::Result& result, std::size_t first_decision) {
  namespace names = scenarios::file_names;
  auto report = std::async(std::launch::async, [&] { return report_html(result); });
  folder.write(names::scenario, result.scenario_yaml);
  folder.write(names::decisions, [&](std::ostream& out) { write_decisions(out, result, first_decision); });
  folder.write(names::trades, [&](std::ostream& out) { write_trades(out, result); });
  folder.write(names::equity, [&](std::ostream& out) { write_equity(out, result); });
  if (!result.training.empty()) {
    folder.write(names::training, [&](std::ostream& out) { scenarios::write_training(out, result.training); });
  }
  if (const auto& search = result.search)
    folder.write(names::trials, [&](std::ostream& out) { write_trials(out, *search); });
  folder.write(names::report, report.get());
  folder.write(names::summary, summary_json(result));
  std::ostringstream summary;
  print_summary(summary, result);
  return summary.str();
}

void print_outcome(const scenarios::RunFolder& folder, const std::string& summary) {
  fmt::print("{}\nReport: {}\n", summary,
             scenarios::printable((folder.path() / scenarios::file_names::report).string()));
}

Option bars_option() { return {.name = "data", .value = "FILE", .help = "The bars to use", .required = true}; }

Option choice_option() { return {"choice", "RULE", "Choose by mean, cvar, probability or mode (default: as trained)"}; }

scenarios::Overrides model_overrides(const Arguments& arguments) {
  scenarios::Overrides overrides{arguments.all("set"), arguments.text("data")};
  if (const auto rule = arguments.choice("choice", {"mean", "cvar", "probability", "mode"})) {
    overrides.settings.push_back("agent.choice=" + *rule);
  }
  return overrides;
}

}  // namespace barq::cli
