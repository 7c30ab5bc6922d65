#include "config/starter.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "config/load.hpp"
#include "config/value.hpp"

namespace barq::scenarios {
namespace {

/// Comments by key path. A key is shown when it has one, or when it differs from its default.
using StarterNotes = std::map<std::string, std::string>;

void fit_features(Scenario& scenario, const env::Bars& bars, StarterNotes& notes) {
  constexpr std::size_t bars_per_window = 16;
  constexpr std::size_t short_history = 100;
  env::FeatureSettings& features = scenario.features;
  while (features.window > 1 && static_cast<std::size_t>(features.window) * bars_per_window > bars.size())
    features.window /= 2;
  const bool has_volume = std::any_of(bars.volume.begin(), bars.volume.end(), [](double volume) { return volume > 0; });
  if (!has_volume || bars.size() < short_history) std::erase(features.set, "volume");

  notes["features.window"] = "bars the agent sees";
  notes["features.set"] = "more: rsi, cci, atr, macd";
  notes["features.volatility_scaled"] = "[candle] makes calm and wild years look alike";
  notes["split.validation"] = "chooses the checkpoint; a share of the bars, or a start date";
  notes["split.test"] = "held out, and evaluated once";
}

/// `bars` end with the training part, so that held-out bars cannot change a cost in training.
void fit_costs(Scenario& scenario, const env::Bars& bars, StarterNotes& notes) {
  notes["market.cash"] = "in the quote currency";
  notes["market.size"] = "of equity; or {units: N}; or {lots: L} with contract_size";
  std::vector<double> spreads;
  std::copy_if(bars.spread.begin(), bars.spread.end(), std::back_inserter(spreads),
               [](double spread) { return spread > 0; });
  if (spreads.empty()) {
    const auto saturdays =
        std::count_if(bars.time.begin(), bars.time.end(), [](env::Time at) { return env::weekday(at) == 5; });
    const bool crypto = saturdays * 10 > std::ssize(bars.time);
    scenario.market.commission.rate = crypto ? 0.001 : 0.0001;
    notes["market.spread"] = "no spreads in the training bars: put in your broker's, as a price distance";
    notes["market.commission.rate"] = "a guess, as a share of the traded value on each side: put in your broker's";
    return;
  }
  const auto median = spreads.begin() + std::ssize(spreads) / 2;
  std::nth_element(spreads.begin(), median, spreads.end());
  scenario.market.min_spread = std::round(*median) / std::round(1 / bars.point);
  notes["market.spread"] = fmt::format("the file's column, in points of {:g}", bars.point);
  notes["market.min_spread"] = "its median above 0 in training, since exports hold only a bar's lowest spread";
  notes["market.commission.rate"] = "a share of the traded value on each side; or per_lot";
}

void fit_data(Scenario& scenario, const env::BarFile& file, StarterNotes& notes) {
  notes["data.file"] = "";
  notes["data.strict"] = "true refuses a file that needs a row dropped or repaired";
  const auto& columns = file.format.columns;
  if (std::any_of(columns.begin(), columns.end(),
                  [](const auto& column) { return column.first == "adjusted_close"; })) {
    scenario.data.options.adjusted = true;
    notes["data.adjusted"] = "prices adjusted for splits and dividends";
  }
}

/// The entries of `mapping` that `notes` has, or has a key below, as YAML.
std::string annotated_yaml(const Value& mapping, const std::string& path, const StarterNotes& notes,
                           std::size_t indent) {
  std::string text;
  for (const Value& entry : mapping.items) {
    const std::string key = path + entry.name;
    const std::string start = fmt::format("{:{}}{}:", "", indent, entry.name);
    if (const auto note = notes.find(key); note != notes.end()) {
      const std::string line = fmt::format("{} {}", start, flow_yaml(entry));
      text += note->second.empty() ? line + '\n' : fmt::format("{:<31} # {}\n", line, note->second);
    } else if (entry.is_mapping()) {
      const std::string inner = annotated_yaml(entry, key + '.', notes, indent + 2);
      if (!inner.empty()) text += fmt::format("{}\n{}", start, inner);
    }
  }
  return text;
}

}  // namespace

std::string starter_scenario(const std::filesystem::path& path, const env::BarFile& file,
                             const std::vector<std::string>& settings) {
  const env::Bars& bars = file.bars;
  const Scenario plain = parse_scenario("{}", "scenario.yaml", {.data_file = path.string()});
  Scenario scenario = plain;
  StarterNotes notes{{"seeds", "independent agents; the policy averages them"},
                     {"agent.gamma", "how far ahead it looks; 0 is one bar"},
                     {"agent.atoms", "points of the return distribution, from vmin to vmax"},
                     {"agent.vmin", "in basis points; auto is fitted to the training part"},
                     {"agent.vmax", ""},
                     {"network.encoder", "or mlp, conv, resnet"},
                     {"training.updates", ""}};
  fit_data(scenario, file, notes);
  fit_features(scenario, bars, notes);
  const auto with_settings = [&] { return parse_scenario(to_yaml(scenario), "scenario.yaml", {.settings = settings}); };
  const Scenario asked = with_settings();
  fit_costs(scenario, bars.slice({0, env::make_splits(bars, asked.split, asked.features).front().train.end}), notes);
  scenario = with_settings();
  for (const Difference& difference : differences(plain, scenario)) notes.try_emplace(difference.path);

  constexpr std::size_t enough_bars = 2000;
  return fmt::format(
      "# {} bars of {} from {} to {}.{}\n"
      "# Run it with `barq run THIS_FILE --out runs/first`; `barq check THIS_FILE` shows every key.\n{}",
      bars.size(), env::format_duration({.seconds = env::bar_period(bars)}), env::format_time(bars.time.front()),
      env::format_time(bars.time.back()),
      bars.size() < enough_bars ? " That is too few to learn from: export thousands." : "",
      annotated_yaml(parse_yaml(to_yaml(scenario), {.name = "the starter scenario"}), "", notes, 0));
}

}  // namespace barq::scenarios
