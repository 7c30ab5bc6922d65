#include "export/expert/bar_graph.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "export/expert/formulas.hpp"
#include "export/policy_graph.hpp"
#include "study/plan/dataset.hpp"

namespace barq::scenarios {
namespace {

bool scales_cost(const agent::Model& model, const env::RewardRules& reward) {
  return reads_cost(model.features) && reward.kind == env::RewardKind::volatility_scaled;
}

/// What the features' notation leaves to words, and what env::Market works out.
std::string market_notation(const agent::Model& model, const env::RewardRules& reward) {
  return fmt::format(
      "minute = (mod(time, 86400) - mod(time, 60)) / 60\n"
      "weekday = mod((time - mod(time, 86400)) / 86400 + 3, 7)\n"
      "column(x) = x\n"
      "square(x) = x * x\n"
      "reward_volatility = sqrt(max(mean(square(10000 * (close / close[1] - 1)), {period}), 0.01))\n"
      "{cost} = cost / basis_point{scaled}\n"
      "stop_range = max(smooth(true_range, 1/14, {atr}), close / 1000000)\n"
      "open_profit = max(min(gain / (stop + stop_atr * stop_range), {limit}), -{limit})\n",
      fmt::arg("period", reward.volatility_period), fmt::arg("cost", env::cost_column),
      fmt::arg("scaled", scales_cost(model, reward) ? " / reward_volatility" : ""), fmt::arg("atr", env::atr_warm_up),
      fmt::arg("limit", env::open_profit_limit));
}

void give_inputs(OnnxGraph& graph, FormulaWriter& formulas, std::size_t bars) {
  const OnnxGraph::Value flat =
      graph.input({"bars", dims(bars * expert_bar_columns.size()),
                   fmt::format("{} closed bars, oldest first: {}", bars, fmt::join(expert_bar_columns, ", ")), true});
  const OnnxGraph::Value rows = graph.reshape(flat, dims(bars, expert_bar_columns.size()));
  for (std::int64_t column = 0; const char* name : expert_bar_columns) {
    formulas.give(name, graph.reshape(graph.slice(rows, 1, column, column + 1), dims(bars)), bars);
    ++column;
  }
  const OnnxGraph::Value state = graph.input(
      {"state", dims(expert_state_entries.size()), fmt::format("{}", fmt::join(expert_state_entries, ", ")), true});
  for (std::int64_t entry = 0; const char* name : expert_state_entries) {
    formulas.give(name, graph.slice(state, 0, entry, entry + 1), 1);
    ++entry;
  }
}

/// [window][features], as env::compute_features gives them.
OnnxGraph::Value feature_window(OnnxGraph& graph, FormulaWriter& formulas, const env::FeatureSettings& settings) {
  const auto window = static_cast<std::size_t>(settings.window);
  std::vector<OnnxGraph::Value> columns;
  for (const env::FeatureInfo& feature : env::describe_features(settings)) {
    columns.push_back(formulas.write(feature.formula, window));
  }
  const OnnxGraph::Value joined = graph.to_float(graph.node("Concat", columns, {{"axis", 0}}));
  return graph.transpose(graph.reshape(joined, dims(columns.size(), window)), {1, 0});
}

/// [1][side inputs]
OnnxGraph::Value holding_inputs(OnnxGraph& graph, FormulaWriter& formulas, const agent::ValueHead& head) {
  std::vector<OnnxGraph::Value> entries;
  for (std::size_t action = 0; action < env::action_count; ++action) {
    entries.push_back(formulas.write(fmt::format("max(1 - abs(position - {}), 0)", action), 1));
  }
  if (head.reads_profit) entries.push_back(formulas.write("open_profit", 1));
  return graph.reshape(graph.to_float(graph.node("Concat", entries, {{"axis", 0}})), dims(1, entries.size()));
}

}  // namespace

std::size_t expert_bars_needed(const agent::Model& model, const env::RewardRules& reward) {
  const std::size_t for_cost =
      scales_cost(model, reward) ? reward.volatility_period + static_cast<std::size_t>(model.features.window) : 0;
  return std::max({env::bars_needed(model.features), env::atr_warm_up + 1, for_cost});
}

OnnxGraph bar_graph(const agent::Model& model, const env::RewardRules& reward) {
  OnnxGraph graph;
  FormulaWriter formulas(graph);
  formulas.define(env::feature_notation(model.features) + market_notation(model, reward));
  give_inputs(graph, formulas, expert_bars_needed(model, reward));

  const OnnxGraph::Value features = feature_window(graph, formulas, model.features);
  const auto [probabilities, scores] = add_policy(graph, model, features, holding_inputs(graph, formulas, model.head));
  const OnnxGraph::Value long_only = model.long_only ? graph.scalar(1) : graph.to_float(formulas.write("long_only", 1));
  const OnnxGraph::Value action = graph.to_double(add_choice(graph, scores, long_only));
  const OnnxGraph::Value range = formulas.write("stop_range", 1);
  graph.output({"decision", dims(2 + env::action_count),
                "The position wanted (0 buy, 1 sell, 2 flat), the average true range, and each action's score", true},
               graph.node("Concat", {action, range, graph.to_double(scores)}, {{"axis", 0}}));
  const OnnxGraph::Integers shape = dims(env::action_count * model.support.atoms);
  graph.output({"probabilities", shape, "Each action's return distribution", true},
               graph.to_double(graph.reshape(probabilities, shape)));
  return graph;
}

}  // namespace barq::scenarios
