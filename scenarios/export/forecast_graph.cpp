#include "export/forecast_graph.hpp"

#include <fmt/format.h>

#include "export/network_graph.hpp"

namespace barq::scenarios {
namespace {

/// [1]
OnnxGraph::Value encoder_output(OnnxGraph& graph, const agent::Forecast& forecast, const OnnxGraph::Value& window) {
  if (forecast.encoder_weights.empty()) return graph.reshape(graph.scalar(0), dims(1));
  const OnnxGraph::Value read = graph.slice(window, 1, 0, static_cast<std::int64_t>(forecast.encoder.features));
  std::vector<OnnxGraph::Value> folds;
  for (const std::vector<float>& arena : forecast.encoder_weights) {
    folds.push_back(add_network(graph, forecast.encoder, arena, fmt::format("forecast{}.", folds.size()), read, {}));
  }
  return graph.reshape(graph.node("Mean", folds), dims(1));
}

/// [3]: the mean, the later bars' mean and the log scale.
OnnxGraph::Value forecast_outputs(OnnxGraph& graph, const agent::Forecast& forecast, const OnnxGraph::Value& columns) {
  OnnxGraph::Integers firsts;
  OnnxGraph::Integers seconds;
  std::vector<float> coefficients;
  for (std::size_t term = 0; term < forecast.terms.size(); ++term) {
    firsts.push_back(static_cast<std::int64_t>(forecast.terms[term].first));
    seconds.push_back(static_cast<std::int64_t>(forecast.terms[term].second));
    coefficients.insert(coefficients.end(), {forecast.mean[term], forecast.ahead[term], forecast.log_scale[term]});
  }
  const OnnxGraph::Value terms = graph.node("Mul", {graph.node("Gather", {columns, graph.integers(firsts)}),
                                                    graph.node("Gather", {columns, graph.integers(seconds)})});
  return graph.node("MatMul", {terms, graph.floats("forecast.coefficients", dims(firsts.size(), 3), coefficients)});
}

}  // namespace

OnnxGraph::Value add_scaler(OnnxGraph& graph, const env::Scaler& scaler, const std::string& name,
                            const OnnxGraph::Value& values) {
  const OnnxGraph::Integers shape = dims(scaler.centre.size());
  const OnnxGraph::Value centred = graph.node("Sub", {values, graph.floats(name + ".centre", shape, scaler.centre)});
  const OnnxGraph::Value scaled = graph.node("Mul", {centred, graph.floats(name + ".scale", shape, scaler.scale)});
  const OnnxGraph::Value known = graph.node("Where", {graph.node("IsNaN", {scaled}), graph.scalar(0), scaled});
  return graph.clip(known, -env::Scaler::limit, env::Scaler::limit);
}

OnnxGraph::Value add_forecast(OnnxGraph& graph, const agent::Forecast& forecast, const OnnxGraph::Value& window) {
  const auto steps = static_cast<std::int64_t>(forecast.encoder.window);
  const OnnxGraph::Value row = graph.reshape(graph.slice(window, 0, steps - 1, steps), dims(forecast.features));
  const OnnxGraph::Value columns =
      graph.node("Concat",
                 {graph.clip(row, -agent::forecast_limit, agent::forecast_limit),
                  graph.reshape(graph.scalar(1), dims(1)), encoder_output(graph, forecast, window)},
                 {{"axis", 0}});
  const OnnxGraph::Value outputs = forecast_outputs(graph, forecast, columns);

  const OnnxGraph::Value scaled_sigma = graph.node("Gather", {row, graph.integers(dims(forecast.sigma_feature))});
  const OnnxGraph::Value log_sigma = graph.node(
      "Add",
      {graph.node("Mul", {scaled_sigma, graph.scalar(forecast.sigma_deviation)}), graph.scalar(forecast.sigma_centre)});
  const OnnxGraph::Value unit = graph.node("Mul", {graph.node("Exp", {log_sigma}), graph.scalar(forecast.move_unit)});
  const OnnxGraph::Value passed =
      graph.node("Gather", {row, graph.integers({forecast.passed.begin(), forecast.passed.end()})});
  const OnnxGraph::Value inputs =
      graph.node("Concat", {outputs, graph.node("Mul", {graph.slice(outputs, 0, 0, 2), unit}), passed}, {{"axis", 0}});
  return graph.reshape(add_scaler(graph, forecast.scaler, "forecast.scaler", inputs), dims(1, forecast.agent_inputs()));
}

}  // namespace barq::scenarios
