#include "export/guide.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "report/text.hpp"

namespace barq::scenarios {
namespace {

std::string port_table(const char* title, const std::vector<OnnxGraph::Port>& ports) {
  std::string text = fmt::format("| {} | shape | meaning |\n| --- | --- | --- |\n", title);
  for (const OnnxGraph::Port& port : ports) {
    text += fmt::format("| `{}` | [{}] | {} |\n", port.name, fmt::join(port.shape, ", "), port.meaning);
  }
  return text;
}

/// A code block and not a table, in which a column's name could be read as markup.
std::string formula_lines(const env::FeatureSettings& settings) {
  std::string text;
  std::size_t index = 0;
  for (const env::FeatureInfo& feature : env::describe_features(settings)) {
    text += fmt::format("    {:>3}  {} = {}\n", index++, printable(feature.name), printable(feature.formula));
  }
  return text;
}

std::string open_profit_section(const env::MarketRules& rules) {
  const auto& unit = rules.stop_loss ? rules.stop_loss : rules.take_profit;
  if (!unit) return "";
  const std::string distance = unit->in_atr
                                   ? fmt::format("{} * smooth(true_range, 1/14, {})", unit->amount, rules.warm_up() - 1)
                                   : fmt::format("{}", unit->amount);
  return fmt::format(R"(
## Open profit

This agent trained with stops, which the model does not place: your code must. With the newest bar's close and spread,
and `entry` the fill's price:

    gain = close - entry when long; entry - (close + spread) when short; 0 when flat
    open_profit = clamp(gain / ({0}), -{1}, {1})

The worked examples take `open_profit` as given.
)",
                     distance, env::open_profit_limit);
}

}  // namespace

std::string porting_guide(const agent::Model& model, const env::MarketRules& rules, const OnnxGraph& graph,
                          const std::string& vectors_name) {
  using fmt::arg;
  return fmt::format(R"(# barq policy: inputs and outputs

Run the model once when a bar closes. Its action is the position wanted from the next bar's open. It holds the scaler,
{forecast}the average of {seeds} and the choice rule.{long_only} All tensors are float32 (ONNX IR {ir}, opset {opset}).

{inputs}
{outputs}
Atom i, counted from 0, is a discounted return of {vmin} + i * {step} reward units.

## Features

One decision reads the last {needed} closed bars: a row of features for each of the newest {window}, and the bars behind
them for the formulas. Prices are bids, and times are those of the bars' opens, on the clock of the training data.
A row holds, in this order:

{formulas}
where

```
{notation}```
{open_profit}
## Checking a port

`{vectors}` holds bars and a few examples. For each example, compute the features of the rows of `bars` up to
`last_bar`, counted from 0, and compare them with `inputs`. Then run the model and compare with `outputs`, which barq
computed. Probabilities should agree to 1e-4.
)",
                     arg("seeds", fmt::format("{} seed{}", model.weights.size(), model.weights.size() == 1 ? "" : "s")),
                     arg("forecast", model.forecast ? "the forecast, " : ""),
                     arg("long_only", model.long_only ? " It never chooses sell." : ""),
                     arg("ir", OnnxGraph::ir_version), arg("opset", OnnxGraph::opset),
                     arg("inputs", port_table("input", graph.inputs())),
                     arg("outputs", port_table("output", graph.outputs())), arg("vmin", model.support.vmin),
                     arg("step", model.support.step()), arg("needed", env::bars_needed(model.features)),
                     arg("window", model.features.window), arg("formulas", formula_lines(model.features)),
                     arg("notation", env::feature_notation(model.features)),
                     arg("open_profit", model.head.reads_profit ? open_profit_section(rules) : ""),
                     arg("vectors", printable(vectors_name)));
}

}  // namespace barq::scenarios
