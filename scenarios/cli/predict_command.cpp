#include <fmt/format.h>

#include <algorithm>
#include <iostream>
#include <nlohmann/json.hpp>

#include "barq/env/decisions.hpp"
#include "cli/common.hpp"
#include "cli/results.hpp"
#include "report/text.hpp"
#include "study/judge/evaluation.hpp"

namespace barq::cli {
namespace {

std::span<const float> distribution_of(const agent::Outlook& outlook, env::Action action) {
  return outlook.probabilities.at(static_cast<std::size_t>(action));
}

void print_prediction(const scenarios::Deployment& deployment, env::Action position, const agent::Outlook& outlook) {
  using scenarios::as_percent;
  using scenarios::grouped;
  const agent::Model model = deployment.model_of(0);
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

/// The value that an option gives a symbol: SYMBOL=VALUE, or else a bare VALUE, which is for all.
Arguments option_for(const Arguments& arguments, const std::string& option, const scenarios::BarSource& source,
                     std::size_t symbol) {
  Arguments::Values own;
  for (const std::string& given : arguments.all(option)) {
    const std::size_t equals = given.rfind('=');
    if (equals == std::string::npos) {
      own.emplace(option, std::vector{given});
      continue;
    }
    const std::string name = given.substr(0, equals);
    if (std::ranges::find(source.symbols, name, &scenarios::Symbol::name) == source.symbols.end()) {
      throw InputError(fmt::format("--{} names {}, which is not among the data.", option, scenarios::printable(name)));
    }
    if (name == source.symbols[symbol].name) own[option] = {given.substr(equals + 1)};
  }
  return {{}, own};
}

void print_predictions(const scenarios::Deployment& deployment, std::span<const agent::Situation> situations,
                       std::span<const agent::Outlook> outlooks, bool as_json) {
  nlohmann::ordered_json json;
  std::vector<std::vector<std::string>> rows{{"Symbol", "last bar", "holding", "action"}};
  for (std::size_t index = 0; index < outlooks.size(); ++index) {
    const scenarios::Symbol& symbol = deployment.source.symbols[index];
    const env::Action position = situations[index].position;
    json["symbols"][symbol.name] =
        nlohmann::ordered_json::parse(prediction_json(deployment, position, outlooks[index], index));
    rows.push_back({scenarios::printable(symbol.name), env::format_time(symbol.bars->time.back()),
                    std::string(to_string(position)), std::string(to_string(outlooks[index].action))});
  }
  if (!as_json) return scenarios::print_table(std::cout, rows);
  fmt::print("{}\n", json.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace));
}

int predict_action(const Arguments& arguments) {
  const auto deployment = scenarios::Deployment::load(arguments.operand(), model_overrides(arguments));
  const scenarios::BarSource& source = deployment.source;
  std::vector<agent::Situation> situations;
  for (std::size_t symbol = 0; symbol < source.symbols.size(); ++symbol) {
    const auto held = option_for(arguments, "position", source, symbol).text("position").value_or("flat");
    const auto position = env::parse_position(held);
    if (!position) {
      throw InputError(fmt::format("--position is '{}'. Give buy or long, sell or short, or flat; or 1, -1 or 0.",
                                   scenarios::printable(held)));
    }
    const auto price = option_for(arguments, "entry-price", source, symbol).number("entry-price");
    situations.push_back(deployment.situation(*position, price, symbol));
  }
  const kernels::Device device = open_device(arguments);
  std::vector<agent::Outlook> outlooks(situations.size());
  for (std::size_t symbol = 0; symbol < situations.size(); ++symbol) {
    outlooks[symbol] = predict(device, deployment, situations[symbol], symbol);
  }
  warn(deployment.prediction_warnings());
  if (outlooks.size() > 1) {
    print_predictions(deployment, situations, outlooks, arguments.has("json"));
  } else if (arguments.has("json")) {
    fmt::print("{}\n", prediction_json(deployment, situations.front().position, outlooks.front()));
  } else {
    print_prediction(deployment, situations.front().position, outlooks.front());
  }
  return exit_done;
}

}  // namespace

Command predict_command() {
  return {
      .name = "predict",
      .summary = "Give a saved agent's action and return distributions at a file's last bar",
      .details =
          "RUN is a run folder or its model file. The file's last bar must have closed. The action is the "
          "position wanted from the next open, and is the one that evaluation takes at that bar. With several symbols, "
          "write --position SYMBOL=SIDE and --entry-price SYMBOL=PRICE for each that is held.",
      .operands = {"RUN"},
      .options = {bars_option(),
                  {"position", "SIDE", "The position held now: buy or long, sell or short, or flat (default: flat)",
                   false, true},
                  {"entry-price", "PRICE", "Its fill price; needed by an agent that trades with stops", false, true},
                  choice_option(),
                  json_option(),
                  set_option(),
                  device_option()},
      .examples = {"barq predict runs/eurusd --data latest.csv --position buy --json"},
      .run = predict_action};
}

}  // namespace barq::cli
