#include <fmt/format.h>

#include <algorithm>

#include "barq/kernels/error.hpp"
#include "config/key_table.hpp"

namespace barq::scenarios {
namespace {

void check_data_source(const Scenario& scenario) {
  if (scenario.data.paths().empty() && !scenario.data.synthetic && !scenario.data.given) {
    throw InputError("there are no bars to trade. Set data.file, data.files or data.synthetic, or pass --data FILE.");
  }
}

void check_date_range(const Scenario& scenario) {
  const env::ReadOptions& options = scenario.data.options;
  if (options.from && options.to && *options.from > *options.to)
    throw InputError("data.from must not be after data.to.");
}

/// A key of ReadOptions that is null or text of a form, which `parse` reads and `format` writes.
template <typename T, typename Parse, typename Format>
void add_parsed_option(KeyTable& keys, const std::string& path, std::optional<T> env::ReadOptions::*option,
                       const std::string& form, Parse parse, Format format, std::string help) {
  keys.add(
      path, rules::text(form).or_null(), std::move(help),
      [=](Scenario& scenario, const Value& value) {
        const auto& parsed = scenario.data.options.*option = value.is_null() ? std::nullopt : parse(value.text);
        if (!value.is_null() && !parsed) throw InputError(fmt::format("'{}' is not {}.", excerpt(value.text), form));
      },
      [=](const Scenario& scenario) {
        const auto& field = scenario.data.options.*option;
        return field ? Value::word(format(*field)) : Value{};
      });
}

/// data.from or data.to, which keeps its offset until the bars' clock is known.
void add_bound_option(KeyTable& keys, const std::string& path, std::optional<env::Time> env::ReadOptions::*time,
                      std::optional<int> env::ReadOptions::*offset,
                      std::optional<env::GivenTime> (*parse)(std::string_view), std::string help) {
  const std::string form = "a date with the year first, such as 2024-03-01";
  keys.add(
      path, rules::text(form).or_null(), std::move(help),
      [=](Scenario& scenario, const Value& value) {
        const auto given = value.is_null() ? std::nullopt : parse(value.text);
        if (!value.is_null() && !given) throw InputError(fmt::format("'{}' is not {}.", excerpt(value.text), form));
        scenario.data.options.*time = given ? std::optional(given->time) : std::nullopt;
        scenario.data.options.*offset = given ? given->offset : std::nullopt;
      },
      [=](const Scenario& scenario) {
        const auto& at = scenario.data.options.*time;
        return at ? Value::word(env::format_given_time({*at, scenario.data.options.*offset})) : Value{};
      });
}

/// A key of ReadOptions that holds one of `marks`, given as itself or by its name.
void add_mark_option(KeyTable& keys, const std::string& path, char env::ReadOptions::*option,
                     const std::vector<std::pair<std::string, char>>& marks, std::string help) {
  std::vector<std::string> words;
  words.reserve(marks.size());
  for (const auto& mark : marks) words.push_back(mark.first);
  const Rule rule = rules::words(words).or_auto();
  keys.add(
      path, rule, std::move(help),
      [=](Scenario& scenario, const Value& value) {
        const auto mark =
            std::find_if(marks.begin(), marks.end(), [&](const auto& m) { return m.first == value.text; });
        scenario.data.options.*option = mark == marks.end() ? '\0' : mark->second;
      },
      [=](const Scenario& scenario) {
        const char chosen = scenario.data.options.*option;
        const auto mark = std::find_if(marks.begin(), marks.end(), [&](const auto& m) { return m.second == chosen; });
        return mark == marks.end() ? unset_value(rule) : Value::word(mark->first);
      });
}

void add_column_key(KeyTable& keys, const std::string& role, std::string help) {
  const Rule rule = rules::any_of({rules::whole(1, env::max_bar_line_bytes), rules::text("a column's name")}).or_auto();
  keys.add(
      "data.columns." + role, rule, std::move(help),
      [=](Scenario& scenario, const Value& value) {
        scenario.data.options.columns.erase(role);
        if (!is_unset(rule, value)) scenario.data.options.columns[role] = value.text;
      },
      [=](const Scenario& scenario) {
        const auto column = scenario.data.options.columns.find(role);
        return column == scenario.data.options.columns.end() ? unset_value(rule) : Value::word(column->second);
      });
}

void add_format_keys(KeyTable& keys) {
  using namespace rules;
  keys.section("data.columns", "The file's columns, each by its name or its position from 1.");
  add_column_key(keys, "date", "The date, with or without the time of day.");
  add_column_key(keys, "time", "The time of day, or the whole time.");
  for (const char* role : {"open", "high", "low", "close"})
    add_column_key(keys, role, fmt::format("The {} price.", role));
  add_column_key(keys, "adjusted_close", "The close adjusted for splits and dividends.");
  add_column_key(keys, "volume", "The volume; none leaves it out.");
  add_column_key(keys, "spread", "The spread in points; none leaves it out.");
  add_column_key(keys, "symbol", "The symbol of each row, in a file of several; none reads them as one history.");
  keys.add("data.time_format", BARQ_FIELD(data.options.time_format), text("a time format").or_auto(),
           "day_first, month_first, year_first, taiwan, unix, unix_ms, spreadsheet, or a pattern such as \"%d.%m.%Y "
           "%H:%M\".");
  keys.add("data.time_zone", BARQ_FIELD(data.options.time_zone), text("a time zone").or_null(),
           "The zone of times that have no offset: UTC, +02:00, Europe/Athens or America/New_York+7.");
  keys.add("data.to_time_zone", BARQ_FIELD(data.options.to_time_zone), text("a time zone").or_null(),
           "The zone to put the bars in. Without it, intraday times of a known zone become UTC.");
  keys.add("data.encoding", BARQ_FIELD(data.options.encoding), text("an encoding").or_auto(),
           "The file's encoding, as iconv names it.");
  add_mark_option(
      keys, "data.separator", &env::ReadOptions::separator,
      {{"comma", ','}, {"semicolon", ';'}, {"tab", '\t'}, {"pipe", '|'}, {"space", ' '}, {",", ','}, {";", ';'}},
      "What stands between cells.");
  add_mark_option(keys, "data.decimal", &env::ReadOptions::decimal,
                  {{"point", '.'}, {"comma", ','}, {".", '.'}, {",", ','}}, "The decimal mark.");
}

void add_preparation_keys(KeyTable& keys) {
  keys.add("data.strict", BARQ_FIELD(data.options.strict), rules::truth(),
           "Whether to refuse a file that needs a row dropped or repaired.");
  keys.add("data.adjusted", BARQ_FIELD(data.options.adjusted), rules::truth(),
           "Whether to scale prices by the file's adjusted close, for splits and dividends.");
  add_parsed_option(keys, "data.resample", &env::ReadOptions::resample, "a length of time, such as 15min, 4h, 1d or H1",
                    env::parse_duration, env::format_duration, "Join the file's bars into longer ones.");
  add_parsed_option(keys, "data.resample_offset", &env::ReadOptions::resample_offset, "a length of time, such as 15min",
                    env::parse_duration, env::format_duration,
                    "Start each resampled bar this much later: 15min gives hours from 09:15.");
  add_bound_option(keys, "data.from", &env::ReadOptions::from, &env::ReadOptions::from_offset, env::parse_given_time,
                   "Leave out the file's earlier bars.");
  add_bound_option(keys, "data.to", &env::ReadOptions::to, &env::ReadOptions::to_offset, env::parse_given_end_time,
                   "Leave out the file's later bars; a bare date keeps its whole day.");
}

}  // namespace

void add_data_keys(KeyTable& keys) {
  using namespace rules;
  keys.section("data",
               "The bars: a file, several, or a synthetic market. This is the only section that a scenario needs.");
  keys.add(
      "data.file", path().or_null(), "A file of bars, relative to the scenario.",
      [](Scenario& scenario, const Value& value) {
        scenario.data.file = value.text;
        if (value.is_null()) return;
        scenario.data.synthetic.reset();
        scenario.data.files.clear();
      },
      [](const Scenario& scenario) { return write_field(path().or_null(), scenario.data.file); });
  const Rule files = one_or_list(path(), max_symbols);
  keys.add(
      "data.files", files,
      "Files, folders or patterns such as fx/*.csv, in place of file. A file's stem names its symbol.",
      [files](Scenario& scenario, const Value& value) {
        scenario.data.files = read_field<std::vector<std::filesystem::path>>(files, value);
        if (value.items.empty()) return;
        scenario.data.synthetic.reset();
        scenario.data.file.clear();
      },
      [files](const Scenario& scenario) { return write_field(files, scenario.data.files); });
  add_format_keys(keys);
  add_preparation_keys(keys);
  add_synthetic_keys(keys);
  keys.exclusive("data.file", "data.synthetic");
  keys.exclusive("data.file", "data.files");
  keys.exclusive("data.files", "data.synthetic");
  keys.require(check_data_source);
  keys.require(check_date_range);
}

}  // namespace barq::scenarios
