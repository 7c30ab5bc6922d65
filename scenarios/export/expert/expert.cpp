#include "export/expert/expert.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <fstream>
#include <map>
#include <nlohmann/json.hpp>

#include "config/checksum.hpp"
#include "export/expert/bar_graph.hpp"
#include "export/expert/examples.hpp"
#include "study/judge/provenance.hpp"
#include "study/store/run_folder.hpp"

namespace barq::scenarios {
namespace {

constexpr std::string_view expert_template =
#include "expert.mq5.inc"
    ;
constexpr std::string_view install_template =
#include "install.md.inc"
    ;

/// What stands for each @NAME@ of a template.
using Blanks = std::map<std::string, std::string>;

std::string filled(std::string_view text, const Blanks& blanks) {
  std::string result;
  for (std::size_t begin = text.find('@'); begin != std::string_view::npos; begin = text.find('@')) {
    const std::size_t end = text.find('@', begin + 1);
    result.append(text.substr(0, begin)).append(blanks.at(std::string(text.substr(begin + 1, end - begin - 1))));
    text.remove_prefix(end + 1);
  }
  return result.append(text);
}

/// In quotes, on one line and in ASCII, so that a user's text cannot end a comment in any code page.
std::string ascii_quoted(const nlohmann::json& text) {
  return text.dump(-1, ' ', true, nlohmann::json::error_handler_t::replace);
}

std::string own_name(const std::filesystem::path& folder) {
  return (std::filesystem::absolute(folder) / "").lexically_normal().parent_path().filename().string();
}

/// Safe in a resource's path, which has at most 63 characters.
std::string expert_name(const std::filesystem::path& folder) {
  std::string name = own_name(folder);
  std::erase_if(name, [](unsigned char letter) {
    return letter > 127 || (std::isalnum(letter) == 0 && letter != '_' && letter != '-');
  });
  return name.empty() ? "barq" : name.substr(0, 40);
}

/// A retrained model in the same folder takes over the position, and one in another folder does not.
std::string magic_number(const std::filesystem::path& folder) {
  return std::to_string(1 + std::stoul(checksum(own_name(folder)).substr(0, 7), nullptr, 16));
}

struct ChartPeriod {
  std::string name;
  env::Time seconds = 0;
};

ChartPeriod chart_period(const agent::Model& model) {
  const auto note = model.notes.find("bar_period");
  const auto period = env::parse_duration(note == model.notes.end() ? "" : note->second).value_or(env::Duration{});
  const env::Time days = period.seconds / env::seconds_per_day;
  if (days >= 28 && days <= 31) return {"MN1", period.seconds};
  for (const char* name : {"M1",  "M2", "M3", "M4", "M5", "M6", "M10", "M12", "M15", "M20",
                           "M30", "H1", "H2", "H3", "H4", "H6", "H8",  "H12", "D1",  "W1"}) {
    if (env::parse_duration(name) == period) return {name, period.seconds};
  }
  throw InputError(
      fmt::format("The model was trained on bars of {}, and MetaTrader has no chart of that period. Train "
                  "with data.resample set to one that it has, such as M5, H1 or D1.",
                  env::format_duration(period)));
}

void refuse_extra_columns(const agent::Model& model) {
  for (const std::string& name : model.features.extra) {
    if (name == env::cost_column) continue;
    throw InputError(
        fmt::format("The model reads the column {}, and a chart has only prices, volumes and spreads. "
                    "Train without features.extra, or use --onnx with code of your own.",
                    ascii_quoted(name)));
  }
}

std::string embeddable_model(const ExpertSource& source) {
  // MetaEditor's limit on a resource, less room for the file's checksum.
  constexpr std::size_t largest_bytes = 127'999'000;
  std::string bytes = bar_graph(source.model, source.scenario.reward).serialise("The policy of an Expert Advisor");
  if (bytes.size() <= largest_bytes) return bytes;
  throw InputError(
      fmt::format("The model takes {} MB, and an Expert Advisor holds at most 128 MB. Train with fewer "
                  "seeds or a smaller network.",
                  (bytes.size() + 999'999) / 1'000'000));
}

std::size_t trained_symbols(const agent::Model& model) {
  const auto note = model.notes.find("symbols");
  return note == model.notes.end() ? 1 : std::max<std::size_t>(std::strtoul(note->second.c_str(), nullptr, 10), 1);
}

/// The inputs that come from the market rules. A size for the whole account is shared equally among the symbols.
Blanks market_inputs(const env::MarketRules& rules, std::size_t symbols) {
  using Kind = env::Sizing::Kind;
  const auto number = [](double value) { return fmt::format("{}", value); };
  const auto distance = [&](const std::optional<env::Distance>& level, bool in_atr) {
    return number(level && level->in_atr == in_atr ? level->amount : 0);
  };
  const std::map<Kind, std::string> size_rules{{Kind::fraction, "SIZE_FRACTION"},
                                               {Kind::split, "SIZE_FRACTION"},
                                               {Kind::units, "SIZE_UNITS"},
                                               {Kind::lots, "SIZE_LOTS"},
                                               {Kind::volatility, "SIZE_VOLATILITY"}};
  const bool shared = rules.size.kind == Kind::split || rules.size.kind == Kind::volatility;
  return {{"SizeRule", size_rules.at(rules.size.kind)},
          {"Size", number(rules.size.amount / static_cast<double>(shared ? symbols : 1))},
          {"ContractSize", number(rules.contract_size)},
          {"MaxLeverage", number(rules.leverage.value_or(0))},
          {"LongOnly", rules.long_only ? "true" : "false"},
          {"StopLoss", distance(rules.stop_loss, false)},
          {"StopLossAtr", distance(rules.stop_loss, true)},
          {"TakeProfit", distance(rules.take_profit, false)},
          {"TakeProfitAtr", distance(rules.take_profit, true)},
          {"FixedSpread", number(rules.spread.value_or(-1))},
          {"MinSpread", number(rules.min_spread)},
          {"Slippage", number(rules.slippage)},
          {"CommissionRate", number(rules.commission.rate)},
          {"CommissionPerLot", number(rules.commission.per_lot)}};
}

std::string basket_section(const Scenario& scenario, std::size_t symbols, const Blanks& defaults, bool pooled) {
  if (symbols == 1) return "";
  std::string lines;
  for (const auto& [symbol, keys] : scenario.symbols) {
    std::vector<std::string> changes;
    for (const auto& [input, value] : market_inputs(scenario.rules_of(symbol), symbols)) {
      if (value != defaults.at(input)) changes.push_back(fmt::format("{} = {}", input, value));
    }
    if (pooled && !changes.empty())
      lines += fmt::format("    {}: {}\n", ascii_quoted(symbol), fmt::join(changes, ", "));
  }
  return fmt::format("\n## Several symbols\n\n{} A size for the whole account is divided by the run's {} symbols.\n{}",
                     pooled ? "The model serves any chart of its period: attach it to one for each symbol."
                            : "Each symbol of the run has its own agent, and this is one of them.",
                     symbols, lines.empty() ? "" : "These symbols had inputs of their own:\n\n" + lines);
}

bool trades_as_judged(const ExpertSource& source) {
  return std::ranges::none_of(
      differences(scenario_of(source.model, source.model_file, {}), source.scenario),
      [](const Difference& change) { return change.path.starts_with("market.") || change.path.starts_with("agent."); });
}

/// One line.
std::string verdict_sentence(const ExpertSource& source) {
  const bool refit = source.model.notes.contains("refit");
  std::filesystem::path folder = std::filesystem::absolute(source.model_file).lexically_normal().parent_path();
  if (refit) folder = folder.parent_path();
  const auto summary = nlohmann::json::parse(std::ifstream(folder / file_names::summary), nullptr, false);
  const nlohmann::json::json_pointer label("/verdict/label");
  const nlohmann::json::json_pointer data("/data/name");
  if (source.model_file.filename() != file_names::model || !summary.contains(label) || !summary.contains(data)) {
    return "unknown, since the model was exported without its run folder.";
  }
  return fmt::format("{} on the held-out bars of {}.{}{}", ascii_quoted(summary[label]), ascii_quoted(summary[data]),
                     refit ? " This model was then refitted on all bars, and has no verdict of its own." : "",
                     trades_as_judged(source) ? "" : " That was under other settings than this export's.");
}

}  // namespace

std::vector<ExportFile> expert_files(const ExpertSource& source, const std::filesystem::path& folder,
                                     const std::function<kernels::Device()>& open_device) {
  if (folder.empty()) throw InputError("--mql5 is empty. Name a folder.");
  const agent::Model& model = source.model;
  const Scenario& scenario = source.scenario;
  refuse_extra_columns(model);
  const ChartPeriod period = chart_period(model);
  std::string onnx = embeddable_model(source);

  const std::size_t symbols = trained_symbols(model);
  const bool only_symbol = source.symbol.empty() && symbols == 1 && scenario.symbols.size() == 1;
  env::MarketRules rules = scenario.rules_of(only_symbol ? scenario.symbols.begin()->first : source.symbol);
  rules.long_only = rules.long_only || model.long_only;
  const std::string name = expert_name(folder);
  constexpr env::Time volatility_seconds = 91 * env::seconds_per_day;

  Blanks blanks = market_inputs(rules, symbols);
  blanks["BASKET"] = basket_section(scenario, symbols, blanks, !model.notes.contains("symbol"));
  blanks.insert({{"NAME", name},
                 {"VERSION", BARQ_VERSION},
                 {"VERDICT", verdict_sentence(source)},
                 {"PERIOD", period.name},
                 {"MAGIC", magic_number(folder)},
                 {"BARS", std::to_string(expert_bars_needed(model, scenario.reward))},
                 {"VOLATILITY_BARS", std::to_string(std::max<env::Time>(volatility_seconds / period.seconds, 60) + 1)},
                 {"PROBABILITIES", std::to_string(env::action_count * model.support.atoms)}});
  return {{folder / (name + ".mq5"), "Expert", filled(expert_template, blanks)},
          {folder / (name + ".onnx"), "Model", std::move(onnx)},
          {folder / (name + ".examples.mqh"), "Examples", expert_examples(open_device(), model, scenario.reward)},
          {folder / (name + ".install.md"), "Guide", filled(install_template, blanks)}};
}

}  // namespace barq::scenarios
