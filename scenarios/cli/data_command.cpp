#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <iostream>
#include <nlohmann/json.hpp>

#include "base/csv_text.hpp"
#include "base/outputs.hpp"
#include "cli/bar_file.hpp"
#include "report/text.hpp"
#include "study/plan/bar_files.hpp"

namespace barq::cli {
namespace {

constexpr std::array<const char*, 3> finding_action_names{"dropped", "repaired", "kept"};

std::string name_of_mark(char mark) {
  switch (mark) {
    case ',':
      return "comma";
    case ';':
      return "semicolon";
    case '\t':
      return "tab";
    case '|':
      return "pipe";
    case ' ':
      return "space";
    default:
      return "point";
  }
}

nlohmann::ordered_json bar_file_json(const env::BarFile& file) {
  using Json = nlohmann::ordered_json;
  const auto& [bars, read, format, findings, warnings] = file;
  Json json{{"read",
             {{"rows", read.rows},
              {"first_time", env::format_time(read.first_time)},
              {"last_time", env::format_time(read.last_time)},
              {"first_open", read.first_open},
              {"last_close", read.last_close}}},
            {"bars", bars.size()},
            {"first_bar", env::format_time(bars.time.front())},
            {"last_bar", env::format_time(bars.time.back())},
            {"period_seconds", env::bar_period(bars)},
            {"point", bars.point},
            {"format",
             {{"encoding", format.encoding},
              {"json", format.json},
              {"separator", name_of_mark(format.separator)},
              {"decimal", name_of_mark(format.decimal)},
              {"header_line", format.header_line},
              {"time_format", format.time_format},
              {"time_zone", format.clock.empty() ? Json() : Json(format.clock)},
              {"newest_first", format.newest_first},
              {"columns", Json::object()},
              {"unused_columns", format.unused_columns}}},
            {"warnings", Json::array()}};
  for (const auto& [role, name] : format.columns) json["format"]["columns"][role] = name;
  for (const Warning& warning : warnings) {
    Json entry{{"code", warning.code}, {"message", warning.message}};
    for (const env::Finding& finding : findings) {
      if (finding.code != warning.code) continue;
      entry["action"] = finding_action_names[static_cast<std::size_t>(finding.action)];
      entry["count"] = finding.count;
      entry["lines"] = finding.lines;
    }
    json["warnings"].push_back(entry);
  }
  return json;
}

void print_bar_file(const env::BarFile& file) {
  const env::FileFormat& format = file.format;
  const auto line = [](std::string_view label, const std::string& text) {
    scenarios::print_wrapped(std::cout, fmt::format("{:<9}", label), text);
  };
  line("Format",
       format.json
           ? fmt::format("JSON, {} first", format.newest_first ? "newest" : "oldest")
           : fmt::format("{}, {}-separated, decimal {}, {}, {} first", format.encoding, name_of_mark(format.separator),
                         name_of_mark(format.decimal),
                         format.header_line == 0 ? "no header" : fmt::format("header at line {}", format.header_line),
                         format.newest_first ? "newest" : "oldest"));
  line("Times", fmt::format("{}, {}", format.time_format,
                            file.bars.clock.dates  ? "kept as written"
                            : format.clock.empty() ? "zone not stated"
                                                   : "shown in " + format.clock));
  std::vector<std::string> columns;
  columns.reserve(format.columns.size());
  for (const auto& [role, name] : format.columns) columns.push_back(fmt::format("{} = {}", role, name));
  line("Columns", fmt::to_string(fmt::join(columns, ", ")));
  if (!format.unused_columns.empty()) line("Unused", fmt::to_string(fmt::join(format.unused_columns, ", ")));

  const env::RowsRead& read = file.read;
  line("Read", fmt::format("{} rows from {} (open {}) to {} (close {})", read.rows, env::format_time(read.first_time),
                           read.first_open, env::format_time(read.last_time), read.last_close));
  const env::Bars& bars = file.bars;
  const std::string point = scenarios::grouped(bars.point, static_cast<int>(std::lround(-std::log10(bars.point))));
  line("Kept", fmt::format("{} bars of {} from {} to {}, point {}", bars.size(),
                           env::format_duration({.seconds = env::bar_period(bars)}),
                           env::format_time(bars.time.front()), env::format_time(bars.time.back()), point));
  if (file.warnings.empty()) line("Faults", "none found");
  for (const Warning& warning : file.warnings) line("Warning", fmt::format("[{}] {}", warning.code, warning.message));
}

void print_symbols(const std::vector<env::SymbolFile>& symbols) {
  std::vector<std::vector<std::string>> rows{{"Symbol", "bars", "of", "from", "to", "faults"}};
  for (const auto& [symbol, file] : symbols) {
    rows.push_back({scenarios::printable(symbol), scenarios::grouped(static_cast<double>(file.bars.size())),
                    env::format_duration({.seconds = env::bar_period(file.bars)}),
                    env::format_time(file.bars.time.front()), env::format_time(file.bars.time.back()),
                    std::to_string(file.warnings.size())});
  }
  scenarios::print_table(std::cout, rows);
  for (const auto& [symbol, file] : symbols) {
    for (const Warning& warning : file.warnings) {
      scenarios::print_wrapped(std::cout, "Warning  ",
                               fmt::format("{}: [{}] {}", symbol, warning.code, warning.message));
    }
  }
}

void write_feature_table(std::ostream& out, const env::Bars& bars, const env::FeatureSettings& settings) {
  const env::Features features = env::compute_features(bars, settings);
  if (bars.size() <= features.warm_up) {
    throw InputError(fmt::format("too few bars for --features: there are {}, and the features warm up over {}",
                                 bars.size(), features.warm_up));
  }
  out << "time";
  for (const env::FeatureInfo& feature : env::describe_features(settings))
    out << ',' << base::csv_text(feature.name, "");
  out << '\n';
  for (std::size_t bar = features.warm_up; out && bar < bars.size(); ++bar) {
    out << fmt::format("{},{}\n", env::format_time(bars.time[bar]), fmt::join(features.row(bar), ","));
  }
}

/// A few rows of another symbol are likelier a fault in one history than a basket.
void refuse_stray_symbol(const std::vector<env::SymbolFile>& symbols, const env::ReadOptions& options) {
  constexpr std::size_t fewest_bars = 10;
  const auto [least, most] = std::minmax_element(symbols.begin(), symbols.end(), [](const auto& a, const auto& b) {
    return a.file.bars.size() < b.file.bars.size();
  });
  const std::size_t bars = least->file.bars.size();
  if (options.columns.contains("symbol") || bars >= fewest_bars || most->file.bars.size() < fewest_bars) return;
  for (const auto& [role, name] : least->file.format.columns) {
    if (role != "symbol") continue;
    throw InputError(fmt::format(
        "the column '{}' mixes {} bars of {} into {} of {}. Remove them; or, for a basket, name "
        "the column in data.columns.symbol; or, if they are one history, set that to none",
        name, bars, scenarios::printable(least->symbol), most->file.bars.size(), scenarios::printable(most->symbol)));
  }
}

int show_bar_file(const Arguments& arguments) {
  const scenarios::Scenario scenario = scenario_for_bar_file(arguments);
  const std::vector<std::filesystem::path> files = scenarios::expand_paths(scenario.data.paths());
  const auto bars_path = arguments.text("write");
  const auto features_path = arguments.text("features");
  base::Outputs outputs(files);
  if (bars_path) outputs.claim(*bars_path, "--write", arguments.has("force"));
  if (features_path) outputs.claim(*features_path, "--features", arguments.has("force"));
  env::ReadOptions options = scenario.read_options();
  options.strict = options.strict || arguments.has("strict");

  const auto symbols = scenarios::read_symbol_files(files, options);
  if (files.size() == 1) refuse_stray_symbol(symbols, options);
  if (symbols.size() > 1 && (bars_path || features_path)) {
    throw InputError(fmt::format("--write and --features take one symbol, not {}: name one file", symbols.size()));
  }
  const env::BarFile& file = symbols.front().file;
  if (features_path)
    outputs.write(*features_path, [&](std::ostream& out) { write_feature_table(out, file.bars, scenario.features); });
  if (bars_path) outputs.write(*bars_path, [&](std::ostream& out) { env::write_bars(out, file.bars); });
  if (arguments.has("json")) {
    nlohmann::ordered_json json;
    for (const env::SymbolFile& one : symbols)
      (symbols.size() > 1 ? json["symbols"][one.symbol] : json) = bar_file_json(one.file);
    fmt::print("{}\n", json.dump(2, ' ', false, nlohmann::json::error_handler_t::replace));
  } else if (symbols.size() > 1) {
    print_symbols(symbols);
  } else {
    print_bar_file(file);
  }
  return exit_done;
}

}  // namespace

Command data_command() {
  return {.name = "data",
          .summary = "Show what the reader makes of a bar file, and what is wrong with it",
          .details =
              "FILE may be a folder or a pattern; several symbols get a line each. --set takes the keys of a "
              "scenario's data and features sections.",
          .operands = {"FILE..."},
          .options = {json_option(),
                      set_option(),
                      {"strict", "", "Refuse a file that needs a row dropped or repaired"},
                      {"write", "FILE", "Write the cleaned bars as plain CSV"},
                      {"features", "FILE", "Write each bar's features, unscaled, as CSV"},
                      {"force", "", "Let --write and --features replace a file"}},
          .examples = {"barq data EURUSD_H1.csv", "barq data prices.csv --set data.time_format=day_first --json",
                       "barq data EURUSD_M1.csv --set data.resample=1h --write EURUSD_H1.csv"},
          .run = show_bar_file};
}

}  // namespace barq::cli
