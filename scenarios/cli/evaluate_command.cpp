#include <fmt/format.h>

#include "cli/common.hpp"
#include "cli/results.hpp"
#include "report/text.hpp"
#include "study/judge/evaluation.hpp"

namespace barq::cli {
namespace {

std::optional<env::Time> time_limit(const Arguments& arguments, const std::string& option) {
  const auto text = arguments.text(option);
  if (!text) return std::nullopt;
  if (const auto time = option == "to" ? env::parse_end_time(*text) : env::parse_time(*text)) return time;
  throw InputError(fmt::format("--{} is '{}', which is not a time. Write 2024-03-01 or 2024-03-01T14:00:00.", option,
                               scenarios::printable(*text)));
}

int evaluate_run(const Arguments& arguments) {
  const auto from = time_limit(arguments, "from");
  const auto to = time_limit(arguments, "to");
  auto opening = open_device_soon(arguments);
  const auto deployment = scenarios::Deployment::load(arguments.operand(), model_overrides(arguments));
  const env::Range range = deployment.range(from, to);
  const kernels::Device device = announced(arguments, opening.get());
  scenarios::FolderStore folder = output_folder(arguments);
  warn(evaluate_model(device, deployment, range, folder).warnings);
  print_outcome(folder);
  return exit_done;
}

}  // namespace

Command evaluate_command() {
  return {.name = "evaluate",
          .summary = "Judge a saved agent on other bars",
          .details =
              "RUN is a run folder or its model file. The agent trades under the market rules that it trained "
              "with, unless --set changes them. A warning says where the bars overlap what it trained on.",
          .operands = {"RUN"},
          .options = {bars_option(),
                      out_option(),
                      force_option(),
                      {"from", "TIME", "Trade from this time; earlier bars only fill the window"},
                      {"to", "TIME", "Trade up to and with this time or day"},
                      choice_option(),
                      set_option(),
                      device_option()},
          .examples = {"barq evaluate runs/eurusd --data EURUSD_H1_new.csv --from 2025-01-01 --out runs/2025",
                       "barq evaluate runs/eurusd --data GBPUSD_H1.csv --choice cvar --out runs/gbpusd"},
          .run = evaluate_run};
}

}  // namespace barq::cli
