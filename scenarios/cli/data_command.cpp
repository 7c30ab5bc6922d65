#include <fmt/format.h>

#include <array>
#include <cmath>
#include <fstream>
#include <iomanip>
#include <iostream>
#include <nlohmann/json.hpp>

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
       fmt::format("{}, {}-separated, decimal {}, {}, {} first", format.encoding, name_of_mark(format.separator),
                   name_of_mark(format.decimal),
                   format.header_line == 0 ? "no header" : fmt::format("header at line {}", format.header_line),
                   format.newest_first ? "newest" : "oldest"));
  line("Times", fmt::format("{}, {}", format.time_format,
                            format.clock.empty() ? "zone not stated" : "shown in " + format.clock));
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

void write_feature_table(const std::string& path, const env::Bars& bars, const env::FeatureSettings& settings) {
  const env::Features features = env::compute_features(bars, settings);
  if (bars.size() <= features.warm_up) {
    throw InputError(fmt::format("too few bars for --features: there are {}, and the features warm up over {}",
                                 bars.size(), features.warm_up));
  }
  std::ofstream out(path);
  out << "time";
  for (const env::FeatureInfo& feature : env::describe_features(settings))
    out << ',' << std::quoted(feature.name, '"', '"');
  out << '\n';
  for (std::size_t bar = features.warm_up; out && bar < bars.size(); ++bar) {
    out << fmt::format("{},{}\n", env::format_time(bars.time[bar]), fmt::join(features.row(bar), ","));
  }
  out.close();
  if (!out) throw Error(fmt::format("cannot write {}: check the folder and the free space", path));
}

/// The file that an option names, unless that would overwrite one without --force.
std::optional<std::string> new_output_file(const Arguments& arguments, const std::string& option) {
  auto path = arguments.text(option);
  std::error_code ignored;
  if (path && std::filesystem::equivalent(*path, arguments.operand(), ignored)) {
    throw InputError(fmt::format("--{} names the file being read: choose another", option));
  }
  if (path && std::filesystem::is_regular_file(*path, ignored) && !arguments.has("force")) {
    throw InputError(fmt::format("{} exists: choose another file for --{}, or pass --force", *path, option));
  }
  return path;
}

int show_bar_file(const Arguments& arguments) {
  const scenarios::Scenario scenario = scenario_for_bar_file(arguments);
  const auto bars_path = new_output_file(arguments, "write");
  const auto features_path = new_output_file(arguments, "features");
  env::ReadOptions options = scenario.read_options();
  options.strict = options.strict || arguments.has("strict");

  const auto symbols = scenarios::read_symbol_files(scenarios::expand_paths(scenario.data.paths()), options);
  if (symbols.size() > 1 && (bars_path || features_path)) {
    throw InputError(fmt::format("--write and --features take one symbol, not {}: name one file", symbols.size()));
  }
  const env::BarFile& file = symbols.front().file;
  if (features_path) write_feature_table(*features_path, file.bars, scenario.features);
  if (bars_path) env::write_bars(*bars_path, file.bars);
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
