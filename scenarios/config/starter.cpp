#include "config/starter.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <span>

#include "barq/env/basket.hpp"
#include "barq/env/currency.hpp"
#include "config/fields.hpp"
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

/// As a price distance, among the spreads above 0 before `end`.
std::optional<double> median_spread(const env::Bars& bars, env::Time end) {
  std::vector<double> spreads;
  std::ranges::copy_if(std::span(bars.spread).first(std::min(bars.spread.size(), bars.index_at(end))),
                       std::back_inserter(spreads), [](double spread) { return spread > 0; });
  if (spreads.empty()) return std::nullopt;
  const auto median = spreads.begin() + std::ssize(spreads) / 2;
  std::nth_element(spreads.begin(), median, spreads.end());
  return std::round(*median) / std::round(1 / bars.point);
}

/// `times` end with the training part, so that held-out bars cannot change a cost in training.
void fit_costs(Scenario& scenario, const std::vector<env::SymbolFile>& symbols, std::span<const env::Time> times,
               StarterNotes& notes) {
  const std::string floor_note = "its median above 0 in training, since exports hold only a bar's lowest spread";
  bool all_have_spreads = true;
  for (const auto& [name, file] : symbols) {
    const std::optional<double> spread = median_spread(file.bars, times.back() + 1);
    all_have_spreads = all_have_spreads && spread;
    if (!spread) continue;
    if (symbols.size() == 1) {
      scenario.market.min_spread = *spread;
      notes["market.min_spread"] = floor_note;
    } else {
      scenario.symbols[name] = Value::mapping("min_spread", to_value(*spread));
      notes["market.symbols." + name] = name == symbols.front().symbol ? floor_note : "";
    }
  }
  if (all_have_spreads) {
    notes["market.spread"] = symbols.size() == 1
                                 ? fmt::format("the file's column, in points of {:g}", symbols.front().file.bars.point)
                                 : "each file's column";
    notes["market.commission.rate"] = "a share of the traded value on each side; or per_lot";
    return;
  }
  const auto saturdays = std::ranges::count_if(times, [](env::Time at) { return env::weekday(at) == 5; });
  const bool crypto = saturdays * 10 > std::ssize(times);
  scenario.market.commission.rate = crypto ? 0.001 : 0.0001;
  notes["market.spread"] = "no spreads in the training bars: put in your broker's, as a price distance";
  notes["market.commission.rate"] = "a guess, as a share of the traded value on each side: put in your broker's";
}

/// The first currency, USD before the quotes, into which the symbols themselves convert every quote.
std::string convertible_currency(const std::vector<env::SymbolFile>& symbols) {
  std::vector<env::PairHistory> pairs;
  std::vector<std::string> currencies{"USD"};
  for (const auto& [name, file] : symbols) {
    const std::optional<env::CurrencyPair> pair = env::currency_pair(name);
    if (!pair) continue;
    pairs.push_back({*pair, std::shared_ptr<const env::Bars>(std::shared_ptr<void>(), &file.bars)});
    currencies.push_back(pair->quote);
  }
  for (const std::string& currency : pairs.empty() ? std::vector<std::string>{} : currencies) {
    try {
      for (const auto& [pair, bars] : pairs) {
        if (pair.quote != currency) const env::ExchangeRate checked(pair.quote, currency, pairs, *bars);
      }
      return currency;
    } catch (const InputError&) {  // The next currency may do.
    }
  }
  return {};
}

void fit_account(Scenario& scenario, const std::vector<env::SymbolFile>& symbols, StarterNotes& notes) {
  if (symbols.size() == 1) {
    scenario.market.size = {};
    notes["market.cash"] = "in the quote currency, unless you set currency";
    notes["market.size"] = "of equity; or {units: N}; or {lots: L} with contract_size";
    return;
  }
  scenario.market.size = {env::Sizing::Kind::volatility, 0.1};
  scenario.market.currency = convertible_currency(symbols);
  notes["market.cash"] = "";
  notes["market.size"] = "a yearly target for the whole account";
  notes["market.currency"] = "of your account; list further pairs for conversion under rates";
  notes["agent.pooled"] = "one agent for all symbols; false trains one for each";
  notes["agent.vmin"] = "in bars' volatilities; auto is fitted to the training part";
  notes.erase("features.volatility_scaled");
}

void fit_data(Scenario& scenario, const std::vector<env::SymbolFile>& symbols, StarterNotes& notes) {
  notes[scenario.data.files.empty() ? "data.file" : "data.files"] = "";
  notes["data.strict"] = "true refuses a file that needs a row dropped or repaired";
  const auto has_adjusted_close = [](const env::SymbolFile& one) {
    return std::ranges::any_of(one.file.format.columns,
                               [](const auto& column) { return column.first == "adjusted_close"; });
  };
  if (std::ranges::all_of(symbols, has_adjusted_close)) {
    scenario.data.options.adjusted = true;
    notes["data.adjusted"] = "prices adjusted for splits and dividends";
  }
}

/// Those that every symbol has.
void name_unused_columns(const std::vector<env::SymbolFile>& symbols, StarterNotes& notes) {
  std::vector<std::string> names;
  for (const std::string& name : symbols.front().file.format.unused_numbers) {
    const auto has_it = [&](const env::SymbolFile& one) {
      return std::ranges::count(one.file.format.unused_numbers, name) > 0;
    };
    if (std::ranges::all_of(symbols, has_it)) names.push_back(flow_yaml(Value::word(name)));
  }
  if (names.empty()) return;
  notes["features.extra"] =
      fmt::format("unused numeric columns, to list if known at a bar's close: {}", fmt::join(names, ", "));
}

/// The entries of `mapping` that `notes` has, or has a key below, as YAML.
std::string annotated_yaml(const Value& mapping, const std::string& path, const StarterNotes& notes,
                           std::size_t indent) {
  std::string text;
  for (const Value& entry : mapping.items) {
    const std::string key = path + entry.name;
    const std::string start = fmt::format("{:{}}{}:", "", indent, flow_yaml(Value::word(entry.name)));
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

std::string starter_scenario(const std::vector<std::filesystem::path>& paths,
                             const std::vector<env::SymbolFile>& symbols, const std::vector<std::string>& settings) {
  std::vector<const env::Bars*> histories(symbols.size());
  std::ranges::transform(symbols, histories.begin(), [](const env::SymbolFile& one) { return &one.file.bars; });
  const env::Bars bars = env::make_calendar(histories);
  Overrides data;
  for (const std::filesystem::path& path : paths) data.data_files.push_back(path.string());
  if (symbols.size() == 1) data = {.data_file = paths.front().string()};
  const Scenario plain = parse_scenario("{}", "scenario.yaml", data);
  Scenario scenario = plain;
  StarterNotes notes{{"seeds", "independent agents; the policy averages them"},
                     {"agent.gamma", "how far ahead it looks; 0 is one bar"},
                     {"agent.atoms", "points of the return distribution, from vmin to vmax"},
                     {"agent.vmin", "in basis points; auto is fitted to the training part"},
                     {"agent.vmax", ""},
                     {"network.encoder", "or mlp, conv, resnet, gru"},
                     {"training.updates", ""}};
  fit_data(scenario, symbols, notes);
  fit_features(scenario, **std::ranges::max_element(histories, {}, &env::Bars::size), notes);
  name_unused_columns(symbols, notes);
  fit_account(scenario, symbols, notes);
  const auto with_settings = [&] { return parse_scenario(to_yaml(scenario), "scenario.yaml", {.settings = settings}); };
  const Scenario asked = with_settings();
  fit_costs(scenario, symbols,
            std::span(bars.time).first(env::make_splits(bars, asked.split, asked.features).front().train.end), notes);
  scenario = with_settings();
  for (const Difference& difference : differences(plain, scenario)) notes.try_emplace(difference.path);
  notes.erase("market.symbols");
  for (const auto& [name, keys] : scenario.symbols) notes.try_emplace("market.symbols." + name);

  constexpr std::size_t enough_bars = 2000;
  return fmt::format(
      "# {}{} bars of {} from {} to {}.{}\n"
      "# Run it with `barq run THIS_FILE --out runs/first`; `barq check THIS_FILE` shows every key.\n{}",
      symbols.size() > 1 ? fmt::format("{} symbols, ", symbols.size()) : "", bars.size(),
      env::format_duration({.seconds = env::bar_period(bars)}), env::format_time(bars.time.front()),
      env::format_time(bars.time.back()),
      bars.size() < enough_bars ? " That is too few to learn from: export thousands." : "",
      annotated_yaml(parse_yaml(to_yaml(scenario), {.name = "the starter scenario"}), "", notes, 0));
}

}  // namespace barq::scenarios
