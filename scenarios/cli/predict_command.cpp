#include <fmt/format.h>

#include <iostream>
#include <nlohmann/json.hpp>

#include "cli/common.hpp"
#include "cli/results.hpp"
#include "report/text.hpp"
#include "study/judge/evaluation.hpp"

namespace barq::cli {
namespace {

std::span<const float> distribution_of(const agent::Outlook& outlook, env::Action action) {
  return outlook.probabilities.at(static_cast<std::size_t>(action));
}

void print_prediction_json(const scenarios::Deployment& deployment, env::Action position,
                           const agent::Outlook& outlook) {
  const agent::Model& model = deployment.model;
  nlohmann::ordered_json out{{"time", env::format_time(deployment.source.bars->time.back())},
                             {"action", to_string(outlook.action)},
                             {"position", to_string(position)},
                             {"choice", to_string(model.choice.kind)},
                             {"cvar_alpha", model.choice.cvar_alpha},
                             {"bars_needed", deployment.bars_needed()},
                             {"atoms", model.support.values()}};
  for (const env::Action action : env::every_action) {
    const auto probabilities = distribution_of(outlook, action);
    out["actions"][std::string(to_string(action))] = {
        {"mean", agent::mean(model.support, probabilities)},
        {"cvar", agent::cvar(model.support, probabilities, model.choice.cvar_alpha)},
        {"gain_probability", agent::gain_probability(model.support, probabilities)},
        {"probabilities", std::vector(probabilities.begin(), probabilities.end())}};
  }
  fmt::print("{}\n", out.dump());
}

void print_prediction(const scenarios::Deployment& deployment, env::Action position, const agent::Outlook& outlook) {
  using scenarios::as_percent;
  using scenarios::grouped;
  const agent::Model& model = deployment.model;
  const agent::Support& support = model.support;
  std::cout << fmt::format(
      "Action: {}\nAt the close of the bar of {}, holding {}, by {}. It reads the last {} bars.\n\n",
      to_string(outlook.action), env::format_time(deployment.source.bars->time.back()), to_string(position),
      to_string(model.choice.kind), deployment.bars_needed());
  std::vector<std::vector<std::string>> rows{
      {"Discounted return", "mean", "cvar " + as_percent(model.choice.cvar_alpha, 0), "5%", "median", "95%", "gain"}};
  for (const env::Action action : env::every_action) {
    const auto probabilities = distribution_of(outlook, action);
    const auto quantile = [&](double level) { return grouped(agent::quantile(support, probabilities, level), 2); };
    rows.push_back({std::string(to_string(action)), grouped(agent::mean(support, probabilities), 2),
                    grouped(agent::cvar(support, probabilities, model.choice.cvar_alpha), 2), quantile(0.05),
                    quantile(0.5), quantile(0.95), as_percent(agent::gain_probability(support, probabilities))});
  }
  scenarios::print_table(std::cout, rows);
}

int predict_action(const Arguments& arguments) {
  const std::string held = arguments.choice("position", {"buy", "sell", "flat"}).value_or("flat");
  const env::Action position = env::parse_action(held).value_or(env::Action::flat);
  const auto deployment = scenarios::Deployment::load(arguments.operand(), model_overrides(arguments));
  const agent::Situation situation = deployment.situation(position, arguments.number("entry-price"));
  const agent::Outlook outlook = predict(open_device(arguments), deployment, situation);
  warn(deployment.source.warnings);
  (arguments.has("json") ? print_prediction_json : print_prediction)(deployment, position, outlook);
  return exit_done;
}

}  // namespace

Command predict_command() {
  return {.name = "predict",
          .summary = "Give a saved agent's action and return distributions at a file's last bar",
          .details =
              "RUN is a run folder or its model file. The file's last bar must have closed. The action is the "
              "position wanted from the next open, and is the one that evaluation takes at that bar.",
          .operands = {"RUN"},
          .options = {bars_option(),
                      {"position", "SIDE", "The position held now: buy, sell or flat (default: flat)"},
                      {"entry-price", "PRICE", "Its fill price; needed by an agent that trades with stops"},
                      choice_option(),
                      json_option(),
                      set_option(),
                      device_option()},
          .examples = {"barq predict runs/eurusd --data latest.csv --position buy --json"},
          .run = predict_action};
}

}  // namespace barq::cli
