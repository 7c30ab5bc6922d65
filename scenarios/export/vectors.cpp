#include "export/vectors.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <nlohmann/json.hpp>

#include "barq/agent/policy.hpp"
#include "barq/env/split.hpp"
#include "barq/env/synthetic.hpp"

namespace barq::scenarios {
namespace {

constexpr std::size_t example_count = 3;

/// Each number has the fewest digits that read back exactly. A missing one is null.
template <typename Number>
std::string json_numbers(std::span<const Number> values) {
  std::vector<std::string> texts;
  texts.reserve(values.size());
  for (const Number value : values) texts.push_back(std::isfinite(value) ? fmt::format("{}", value) : "null");
  return fmt::format("{}", fmt::join(texts, ", "));
}

template <typename Number>
std::string json_row(const std::vector<Number>& values) {
  return "[" + json_numbers<Number>(values) + "]";
}

/// A list with an entry on each line, so that a person can read it beside their own numbers.
std::string json_lines(const std::vector<std::string>& entries, std::size_t indent) {
  const std::string next = "\n" + std::string(indent + 2, ' ');
  return fmt::format("[{}{}\n{:{}}]", next, fmt::join(entries, "," + next), "", indent);
}

std::string bars_json(const env::Bars& bars) {
  std::vector<std::string> names{"time", "open", "high", "low", "close"};
  std::vector<const std::vector<double>*> columns{&bars.open, &bars.high, &bars.low, &bars.close};
  const auto add_column = [&](const std::string& name, const std::vector<double>& values) {
    if (values.empty()) return;
    names.push_back(name);
    columns.push_back(&values);
  };
  add_column("volume", bars.volume);
  for (const env::Column& column : bars.extra) add_column(column.name, column.values);

  std::vector<std::string> rows;
  std::vector<double> values(columns.size());
  for (std::size_t bar = 0; bar < bars.size(); ++bar) {
    std::transform(columns.begin(), columns.end(), values.begin(), [&](const auto* column) { return (*column)[bar]; });
    rows.push_back(fmt::format("[\"{}\", {}]", env::format_time(bars.time[bar]), json_numbers<double>(values)));
  }
  const std::string header = nlohmann::json(names).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
  return fmt::format("\"columns\": {},\n  \"bars\": {}", header, json_lines(rows, 2));
}

std::string inputs_json(const agent::Model& model, const env::Features& raw, const agent::Situation& situation) {
  std::vector<std::string> rows;
  for (std::size_t bar = situation.bar + 1 - static_cast<std::size_t>(model.features.window); bar <= situation.bar;
       ++bar) {
    rows.push_back("[" + json_numbers(raw.row(bar)) + "]");
  }
  std::vector<float> position(env::action_count);
  position.at(static_cast<std::size_t>(situation.position)) = 1;
  const std::string profit =
      model.head.reads_profit ? fmt::format(",\n        \"open_profit\": [[{}]]", situation.open_profit) : "";
  return fmt::format("\"features\": [{}],\n        \"position\": [{}]{}", json_lines(rows, 8), json_row(position),
                     profit);
}

std::string outputs_json(const agent::Model& model, const agent::Outlook& outlook) {
  std::vector<float> scores;
  std::vector<std::string> rows;
  for (const std::vector<float>& probabilities : outlook.probabilities) {
    scores.push_back(static_cast<float>(agent::score(model.support, probabilities, model.choice)));
    rows.push_back(json_row(probabilities));
  }
  return fmt::format("\"action\": [{}],\n        \"scores\": [{}],\n        \"probabilities\": [{}]",
                     static_cast<int>(outlook.action), json_row(scores), json_lines(rows, 8));
}

}  // namespace

std::string worked_vectors(const kernels::Device& device, const agent::Model& model, const env::Bars& bars) {
  const std::size_t end = env::observable_bars(bars, model.features, example_count).end;
  const std::size_t first = env::bars_needed(model.features) - 1;
  const env::Bars recent = bars.slice({end - example_count - first, end});
  const env::Features raw = env::compute_features(recent, model.features);
  const env::Features scaled = model.scaler.apply(raw);

  const std::array<agent::Situation, example_count> situations{
      {{first, env::Action::flat, 0},
       {first + 1, env::Action::buy, 0.5F},
       {first + 2, model.long_only ? env::Action::buy : env::Action::sell, -0.25F}}};
  const std::vector<agent::Outlook> outlooks = agent::Policy(device, model, {&recent, &scaled}).outlooks(situations);

  std::vector<std::string> examples;
  for (std::size_t index = 0; index < example_count; ++index) {
    const agent::Situation& situation = situations.at(index);
    examples.push_back(fmt::format(R"({{
      "last_bar": {},
      "time": "{}",
      "inputs": {{
        {}
      }},
      "outputs": {{
        {}
      }}
    }})",
                                   situation.bar, env::format_time(recent.time[situation.bar]),
                                   inputs_json(model, raw, situation), outputs_json(model, outlooks[index])));
  }
  return fmt::format("{{\n  \"producer\": \"barq\",\n  \"atoms\": {},\n  {},\n  \"examples\": {}\n}}\n",
                     json_row(model.support.values()), bars_json(recent), json_lines(examples, 2));
}

env::Bars made_up_bars(const agent::Model& model) {
  const std::size_t count = env::bars_needed(model.features) + example_count - 1;
  env::Bars bars = env::make_synthetic({.kind = env::SyntheticKind::noise, .bars = count}).bars;
  for (const std::string& name : model.features.extra) bars.extra.push_back({name, std::vector<double>(count, 1)});

  // An extra column swings about the values that the scaler saw, which its features must not all be clamped at.
  const env::Features of_ones = env::compute_features(bars, model.features);
  const std::size_t first_extra =
      env::describe_features({.set = model.features.set, .extra = model.features.extra}).size() - bars.extra.size();
  for (std::size_t column = 0; column < bars.extra.size(); ++column) {
    const std::size_t feature = first_extra + column;
    const double deviation = model.scaler.scale[feature] > 0 ? 1 / model.scaler.scale[feature] : 0;
    const double unit = of_ones.row(count - 1)[feature];
    for (std::size_t bar = 0; bar < count; ++bar) {
      const double swing = deviation * std::sin(static_cast<double>(bar + column));
      bars.extra[column].values[bar] = static_cast<float>((model.scaler.centre[feature] + swing) / unit);
    }
  }
  return bars;
}

}  // namespace barq::scenarios
