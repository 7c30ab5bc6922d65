#include "export/expert/examples.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "barq/agent/policy.hpp"
#include "barq/env/synthetic.hpp"
#include "export/expert/bar_graph.hpp"
#include "study/train/inputs.hpp"

namespace barq::scenarios {
namespace {

using NumberRows = std::vector<std::vector<double>>;

std::string mql_array(std::string_view name, const NumberRows& rows) {
  std::vector<std::string> lines;
  for (const std::vector<double>& row : rows) lines.push_back(fmt::format("{}", fmt::join(row, ", ")));
  return fmt::format("\nconst double {}[] = {{\n  {}}};\n", name, fmt::join(lines, ",\n  "));
}

/// -1 where another runtime's rounding could choose another.
double certain_action(const agent::Model& model, const agent::Outlook& outlook) {
  const auto score = [&](env::Action action) {
    return agent::score(model.support, outlook.probabilities.at(static_cast<std::size_t>(action)), model.choice);
  };
  const double best = score(outlook.action);
  const bool close = std::ranges::any_of(env::every_action, [&](env::Action other) {
    return other != outlook.action && std::abs(best - score(other)) < 1e-4 * (1 + std::abs(best));
  });
  return close ? -1 : static_cast<double>(outlook.action);
}

}  // namespace

std::string expert_examples(const kernels::Device& device, const agent::Model& model, const env::RewardRules& reward) {
  constexpr double stop_atr = 2;
  const std::size_t first = expert_bars_needed(model, reward) - 1;
  const std::array positions{env::Action::flat, env::Action::buy,
                             model.long_only ? env::Action::buy : env::Action::sell};
  const env::Bars bars =
      env::make_synthetic({.kind = env::SyntheticKind::noise, .bars = first + positions.size()}).bars;
  const double spread = 1e-4 * bars.close.front();
  const env::Market market(bars, {.spread = spread, .stop_loss = env::Distance{stop_atr, true}}, reward);

  NumberRows rows;
  for (std::size_t bar = 0; bar < bars.size(); ++bar) {
    rows.push_back({static_cast<double>(bars.time[bar]), bars.open[bar], bars.high[bar], bars.low[bar], bars.close[bar],
                    bars.volume.empty() ? 0 : bars.volume[bar], spread / 2});
  }
  NumberRows states;
  std::vector<agent::Situation> situations;
  for (const env::Action position : positions) {
    const std::size_t bar = first + situations.size();
    const double profit = market.open_profit(bar, position, bars.open[bar - 1]);
    situations.push_back({bar, position, static_cast<float>(profit)});
    states.push_back({static_cast<double>(position), profit * stop_atr * market.atr(bar), 0, stop_atr, 0});
  }

  const env::Features features = features_for(model, market);
  NumberRows decisions;
  NumberRows probabilities;
  for (const agent::Outlook& outlook : agent::Policy(device, model, {&bars, &features}).outlooks(situations)) {
    decisions.push_back({certain_action(model, outlook), market.atr(first + decisions.size())});
    for (const std::vector<float>& row : outlook.probabilities) probabilities.emplace_back(row.begin(), row.end());
  }
  return fmt::format(
      "// barq's own results on made-up bars. Example k reads the bars from row k on. An action of -1 is a tie.\n"
      "#define EXAMPLE_COUNT {}\n{}{}{}{}",
      positions.size(), mql_array("ExampleStates", states), mql_array("ExampleDecisions", decisions),
      mql_array("ExampleProbabilities", probabilities), mql_array("ExampleBars", rows));
}

}  // namespace barq::scenarios
