#include "export/policy_graph.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>

#include "export/forecast_graph.hpp"
#include "export/network_graph.hpp"

namespace barq::scenarios {
namespace {

using Wire = OnnxGraph::Value;

constexpr auto action_rows = static_cast<std::int64_t>(env::action_count);

Wire apply_scalar(OnnxGraph& graph, const std::string& operation, const Wire& value, double scalar) {
  return graph.node(operation, {value, graph.scalar(static_cast<float>(scalar))});
}

Wire side_inputs(OnnxGraph& graph, const agent::ValueHead& head) {
  Wire position = graph.input({"position", dims(1, action_rows), "The position held, one-hot: buy, sell, flat"});
  if (!head.reads_profit) return position;
  const Wire profit = graph.input({"open_profit", dims(1, 1), "The open position's profit, in stop distances"});
  return graph.node("Concat", {position, profit}, {{"axis", 1}});
}

/// [actions][atoms], as agent::ValueHead::probabilities gives them.
Wire seed_probabilities(OnnxGraph& graph, const agent::Model& model, const Wire& outputs) {
  const agent::ValueHead& head = model.head;
  Wire rows = graph.reshape(outputs, dims(head.outputs() / head.row(), head.row()));
  if (head.dueling) {
    const Wire advantages = graph.slice(rows, 0, 0, action_rows);
    const Wire mean = graph.node("ReduceMean", {advantages}, {{"axes", dims(0)}});
    rows =
        graph.node("Add", {graph.slice(rows, 0, action_rows, action_rows + 1), graph.node("Sub", {advantages, mean})});
  }
  if (head.algorithm == agent::Algorithm::c51) return graph.softmax(rows);

  // Each number is a return. Its place counts atoms from vmin, and the two nearest atoms share its weight.
  const agent::Support& support = model.support;
  const auto last_atom = static_cast<float>(support.atoms - 1);
  const Wire from_centre = apply_scalar(graph, "Mul", rows, support.output_unit() / support.step());
  const Wire place = graph.clip(apply_scalar(graph, "Add", from_centre, last_atom / 2), 0, last_atom);
  const Wire offset =
      graph.node("Sub", {graph.reshape(place, dims(action_rows, head.row(), 1)), graph.counting(support.atoms)});
  const Wire share = graph.node("Relu", {graph.node("Sub", {graph.scalar(1), graph.node("Abs", {offset})})});
  return graph.node("ReduceMean", {share}, {{"axes", dims(1)}, {"keepdims", 0}});
}

/// [actions], as agent::score gives them.
Wire action_scores(OnnxGraph& graph, const agent::Model& model, const Wire& probabilities) {
  const agent::Support& support = model.support;
  const std::vector<double> exact = support.values();
  const Wire atoms = graph.floats("atoms", dims(exact.size()), std::vector<float>(exact.begin(), exact.end()));
  const auto weighted = [&](const Wire& mass, const Wire& values) {
    return graph.sum(graph.node("Mul", {mass, values}), 1);
  };
  switch (model.choice.kind) {
    case agent::Choice::mean:
      break;
    case agent::Choice::cvar: {
      const double alpha = model.choice.cvar_alpha;
      const Wire axis = graph.node("Squeeze", {graph.integers({1})});
      const Wire below = graph.node("CumSum", {probabilities, axis}, {{"exclusive", 1}});
      const Wire room = graph.node("Relu", {graph.node("Sub", {graph.scalar(static_cast<float>(alpha)), below})});
      return apply_scalar(graph, "Div", weighted(graph.node("Min", {room, probabilities}), atoms), alpha);
    }
    case agent::Choice::probability: {
      const Wire steps = apply_scalar(graph, "Div", atoms, support.step());
      return weighted(probabilities, graph.clip(apply_scalar(graph, "Add", steps, 0.5), 0, 1));
    }
    case agent::Choice::mode: {
      const Wire likeliest = graph.node("ArgMax", {probabilities}, {{"axis", 1}, {"keepdims", 0}});
      const Wire above_vmin = apply_scalar(graph, "Sub", weighted(probabilities, atoms), support.vmin);
      const Wire tie_break = apply_scalar(graph, "Div", above_vmin, 2 * static_cast<double>(support.atoms));
      return graph.node("Add", {graph.node("Gather", {atoms, likeliest}), tie_break});
    }
  }
  return weighted(probabilities, atoms);
}

void describe_policy(OnnxGraph& graph, const agent::Model& model) {
  std::vector<std::string> names;
  for (const env::FeatureInfo& feature : env::describe_features(model.features)) names.push_back(feature.name);
  graph.add_metadata("features", fmt::format("{}", fmt::join(names, ",")));
  graph.add_metadata("bars_needed", std::to_string(env::bars_needed(model.features)));
  graph.add_metadata("actions", "buy,sell,flat");
  graph.add_metadata("choice", std::string(agent::to_string(model.choice.kind)));
  graph.add_metadata("vmin", fmt::format("{}", model.support.vmin));
  graph.add_metadata("vmax", fmt::format("{}", model.support.vmax));
}

}  // namespace

PolicyValues add_policy(OnnxGraph& graph, const agent::Model& model, const Wire& features, const Wire& side) {
  Wire window = graph.reshape(add_scaler(graph, model.scaler, "scaler", features),
                              dims(model.features.window, model.scaler.centre.size()));
  if (model.forecast) window = add_forecast(graph, *model.forecast, window);

  std::vector<Wire> seeds;
  for (const std::vector<float>& weights : model.weights) {
    const std::string prefix = fmt::format("seed{}.", seeds.size());
    seeds.push_back(seed_probabilities(graph, model, add_network(graph, model.network, weights, prefix, window, side)));
  }
  const Wire probabilities = graph.node("Mean", seeds);
  return {probabilities, action_scores(graph, model, probabilities)};
}

Wire add_choice(OnnxGraph& graph, Wire scores, const Wire& long_only) {
  if (!long_only.empty()) {
    const std::array<float, env::action_count> penalty{0, -1e30F, 0};
    const Wire sell = graph.floats("long_only", dims(action_rows), penalty);
    scores = graph.node("Add", {scores, graph.node("Mul", {sell, long_only})});
  }
  return graph.node("Gather", {graph.counting(env::action_count), graph.node("ArgMax", {scores}, {{"axis", 0}})});
}

OnnxGraph policy_graph(const agent::Model& model) {
  OnnxGraph graph;
  const Wire features =
      graph.input({"features", dims(1, model.features.window, model.scaler.centre.size()),
                   "Unscaled features of the newest closed bars, oldest first; NaN if one is missing"});
  const auto [probabilities, scores] = add_policy(graph, model, features, side_inputs(graph, model.head));

  const auto output = [&](const std::string& name, const OnnxGraph::Integers& shape, const std::string& meaning,
                          const Wire& value) {
    graph.output({name, shape, meaning}, graph.reshape(value, shape));
  };
  output("action", dims(1), "The position wanted: 0 buy, 1 sell, 2 flat",
         add_choice(graph, scores, model.long_only ? graph.scalar(1) : ""));
  output("scores", dims(1, action_rows),
         fmt::format("What the choice rule, {}, gives buy, sell and flat", agent::to_string(model.choice.kind)),
         scores);
  output("probabilities", dims(1, action_rows, model.support.atoms),
         "Each action's return distribution, over atoms evenly spaced from vmin to vmax", probabilities);
  describe_policy(graph, model);
  return graph;
}

}  // namespace barq::scenarios
