#include "barq/env/table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "reader/clean/bar_file.hpp"
#include "reader/clean/symbols.hpp"
#include "reader/roles.hpp"
#include "reader/text.hpp"

namespace barq::env::reader {
namespace {

Header checked_header(const Table& table) {
  const std::size_t rows = table.time.size();
  if (rows == 0) throw InputError("the table has no rows");
  if (rows > max_bar_rows) throw InputError(fmt::format("the table has more than the limit of {} rows", max_bar_rows));
  const auto check_length = [&](std::string_view name, std::size_t length) {
    if (length == rows) return;
    throw InputError(fmt::format("the column '{}' has {} values for {} times", printable(name), length, rows));
  };
  if (!table.utc_offset.empty()) check_length("utc_offset", table.utc_offset.size());
  Header header{.width = table.columns.size() + table.texts.size()};
  for (const Column& column : table.columns) {
    check_length(column.name, column.values.size());
    header.names.push_back(column.name);
  }
  header.description = "Its columns of numbers are: " + printable(fmt::to_string(fmt::join(header.names, " | ")), 400);
  for (const TextColumn& column : table.texts) {
    check_length(column.name, column.values.size());
    header.names.push_back(column.name);
  }
  return header;
}

Roles find_table_roles(const Table& table, const Header& header, const ReadOptions& options, ParsedRows& parsed) {
  std::vector<std::size_t> texts(table.texts.size());
  std::iota(texts.begin(), texts.end(), table.columns.size());
  const auto same = [&](std::size_t a, std::size_t b) { return table.columns[a].values == table.columns[b].values; };
  const auto content_of = [&](std::size_t column) {
    if (column >= table.columns.size()) return Content::text;
    const std::vector<double>& values = table.columns[column].values;
    const bool filled = std::any_of(values.begin(), values.end(), [](double value) { return !std::isnan(value); });
    return filled ? Content::numbers : Content::nothing;
  };
  Roles roles = assign_roles(header, candidates_by_name(header, texts), same, options, parsed.warnings);
  find_label_columns(header, options, roles);
  describe_roles(header, roles, content_of, parsed.format);
  return roles;
}

std::optional<Stamp> stamp_of_row(const Table& table, std::size_t row) {
  const std::int32_t offset = table.utc_offset.empty() ? 0 : table.utc_offset[row];
  if (!is_supported_time(table.time[row]) || offset < -seconds_per_day || offset > seconds_per_day) return std::nullopt;
  // Local mean times of long ago are off by seconds too.
  return Stamp{.seconds = table.time[row] - offset % 60,
               .offset_minutes = static_cast<std::int16_t>(offset / 60),
               .has_offset = !table.utc_offset.empty()};
}

std::string text_of_cell(const Table& table, std::size_t column, std::size_t row) {
  if (column >= table.columns.size()) return std::string(trim(table.texts[column - table.columns.size()].values[row]));
  const double number = table.columns[column].values[row];
  return std::isnan(number) ? "" : fmt::to_string(number);
}

ParsedRows parse_table(const Table& table, const ReadOptions& options) {
  ParsedRows parsed{.findings = Findings("row")};
  const Header header = checked_header(table);
  const Roles roles = find_table_roles(table, header, options, parsed);
  const std::vector<Target> targets = bind_columns(roles, options, table.time.size(), parsed);
  const std::vector<LabelTarget> labels = bind_labels(roles, header.names, parsed);
  for (const Target& target : targets) {
    if (target.column < table.columns.size()) continue;
    throw InputError(fmt::format("the column '{}' holds text, where numbers are needed", header.name(target.column)));
  }
  for (std::size_t row = 0; row < table.time.size(); ++row) {
    const auto value = [&](const Target& target) { return table.columns[target.column].values[row]; };
    const auto stamp = stamp_of_row(table, row);
    const auto bad = std::find_if(targets.begin(), targets.end(),
                                  [&](const Target& target) { return target.needed && !std::isfinite(value(target)); });
    if (!stamp) {
      parsed.findings.add(Fault::unreadable_row, row + 1, [&] {
        return table.time[row] == missing_time ? "it has no time" : "its time lies outside the years 1600 to 2999";
      });
    } else if (bad != targets.end() && std::isnan(value(*bad))) {
      const auto& column = roles.column[symbol];
      parsed.add_null_row(row + 1, column ? text_of_cell(table, *column, row) : "");
    } else if (bad != targets.end()) {
      parsed.findings.add(Fault::unreadable_row, row + 1, [&] { return fmt::format("the {} is infinite", bad->role); });
    } else {
      for (const Target& target : targets)
        target.values->push_back(std::isfinite(value(target)) ? value(target) : missing_value);
      for (const LabelTarget& label : labels)
        label.values->push_back(label.labels->id(text_of_cell(table, label.column, row)));
      parsed.stamps.push_back(*stamp);
      parsed.rows.line.push_back(static_cast<std::uint32_t>(row + 1));
    }
  }
  join_symbol_spellings(parsed);
  return parsed;
}

}  // namespace
}  // namespace barq::env::reader

namespace barq::env {

BarFile clean_bars(const Table& table, const ReadOptions& options, const std::string& name) {
  try {
    reader::ParsedRows parsed = reader::parse_table(table, options);
    reader::check_one_symbol(parsed);
    return std::move(reader::make_symbol_files(std::move(parsed), options, name).front().file);
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", name, error.what()));
  }
}

std::vector<SymbolFile> clean_symbols(const Table& table, const ReadOptions& options, const std::string& name) {
  try {
    return reader::make_symbol_files(reader::parse_table(table, options), options, name);
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", name, error.what()));
  }
}

}  // namespace barq::env
