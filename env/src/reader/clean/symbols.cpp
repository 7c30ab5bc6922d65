#include "reader/clean/symbols.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <numeric>
#include <tuple>
#include <utility>

#include "reader/text.hpp"

namespace barq::env::reader {
namespace {

constexpr std::size_t most_symbols = 10'000;

/// The count of rows for each of the symbol column's values.
std::vector<std::size_t> rows_by_symbol(const ParsedRows& parsed) {
  std::vector<std::size_t> counts(parsed.symbols.names().size());
  for (const std::uint32_t id : parsed.rows.symbol) ++counts[id];
  return counts;
}

std::vector<std::string> symbols_with_rows(const ParsedRows& parsed) {
  const std::vector<std::size_t> counts = rows_by_symbol(parsed);
  std::vector<std::string> names;
  for (std::size_t id = 1; id < counts.size(); ++id) {
    if (counts[id] > 0) names.push_back(parsed.symbols.names()[id]);
  }
  return names;
}

void check_every_row_named(const ParsedRows& parsed) {
  const Rows& rows = parsed.rows;
  const auto blank = std::find(rows.symbol.begin(), rows.symbol.end(), 0U);
  if (blank == rows.symbol.end()) return;
  throw InputError(fmt::format(
      "{} {} has no symbol in the column '{}', though other rows name several: fill it in", parsed.findings.place(),
      rows.line[static_cast<std::size_t>(blank - rows.symbol.begin())], parsed.symbols.column));
}

/// Without rows and findings.
ParsedRows empty_like(const ParsedRows& whole) {
  ParsedRows part{.format = whole.format,
                  .findings = Findings(whole.findings.place()),
                  .padded_decimals = whole.padded_decimals,
                  .ticks = whole.ticks,
                  .times_are_closes = whole.times_are_closes,
                  .times_are_instants = whole.times_are_instants};
  for (const Column& column : whole.rows.bars.extra) part.rows.bars.extra.push_back({column.name, {}});
  return part;
}

void copy_row(const ParsedRows& whole, std::size_t row, ParsedRows& part) {
  const auto copy = [row](const auto& from, auto& to) {
    if (!from.empty()) to.push_back(from[row]);
  };
  for (const auto column : {&Bars::open, &Bars::high, &Bars::low, &Bars::close, &Bars::volume, &Bars::spread})
    copy(whole.rows.bars.*column, part.rows.bars.*column);
  for (std::size_t at = 0; at < part.rows.bars.extra.size(); ++at)
    copy(whole.rows.bars.extra[at].values, part.rows.bars.extra[at].values);
  copy(whole.rows.adjusted_close, part.rows.adjusted_close);
  copy(whole.rows.series, part.rows.series);
  copy(whole.rows.line, part.rows.line);
  copy(whole.stamps, part.stamps);
}

}  // namespace

std::string list_names(const std::vector<std::string>& names) {
  constexpr std::size_t most_shown = 5;
  std::string text;
  for (std::size_t at = 0; at < std::min(names.size(), most_shown); ++at)
    text += (at == 0 ? "" : at + 1 == names.size() ? " and " : ", ") + printable(names[at]);
  return names.size() > most_shown ? fmt::format("{} and {} more", text, names.size() - most_shown) : text;
}

void join_symbol_spellings(ParsedRows& parsed) {
  const std::vector<std::string>& names = parsed.symbols.names();
  const std::vector<std::size_t> counts = rows_by_symbol(parsed);
  std::vector<std::uint32_t> joined(names.size());
  std::iota(joined.begin(), joined.end(), 0);
  std::map<std::string, std::uint32_t> commonest;
  for (std::uint32_t id = 1; id < names.size(); ++id) {
    std::uint32_t& best = commonest.try_emplace(folded(names[id]), id).first->second;
    if (counts[id] > counts[best]) best = id;
  }
  if (commonest.size() + 1 == names.size()) return;
  for (std::uint32_t id = 1; id < names.size(); ++id) joined[id] = commonest.at(folded(names[id]));

  const std::vector<std::uint32_t> alike = joined;
  std::map<std::tuple<std::uint32_t, Time, int, int, int>, std::uint32_t> seen;
  std::vector<bool> respelled(names.size());
  for (std::uint32_t id = 1; id < names.size(); ++id) respelled[alike[id]] = respelled[alike[id]] || alike[id] != id;
  for (std::size_t row = 0; row < parsed.rows.symbol.size(); ++row) {
    const std::uint32_t id = parsed.rows.symbol[row];
    if (!respelled[alike[id]]) continue;
    const Stamp& at = parsed.stamps[row];
    const std::uint32_t other =
        seen.try_emplace({alike[id], at.seconds, at.first, at.second, at.third}, id).first->second;
    if (other == id) continue;
    joined[id] = id;
    joined[other] = other;
  }
  for (std::uint32_t& id : parsed.rows.symbol) id = joined[id];
  for (auto& [line, id] : parsed.null_rows) id = joined[id];
}

void check_one_symbol(const ParsedRows& parsed) {
  const std::vector<std::string> names = symbols_with_rows(parsed);
  if (!parsed.symbols_certain || names.size() < 2) return;
  throw InputError(
      fmt::format("the column '{}' names {} symbols, {}, where one is needed. Keep one, or trade them as a basket with "
                  "data.columns.symbol; if they are one history, set that to none",
                  parsed.symbols.column, names.size(), list_names(names)));
}

std::vector<SymbolRows> split_by_symbol(ParsedRows parsed) {
  const std::vector<std::string> names = symbols_with_rows(parsed);
  std::vector<SymbolRows> parts;
  if (names.size() < 2 || !parsed.symbols_certain) {
    if (names.size() > 1) {
      parsed.warnings.push_back(
          {"mixed_symbols", fmt::format("the column '{}' holds {}, which are read as one history. If they are several "
                                        "symbols, name it in data.columns.symbol; if not, set that to none",
                                        parsed.symbols.column, list_names(names))});
    }
    for (const auto& [line, id] : parsed.null_rows) parsed.findings.add(Fault::null_row, line);
    parsed.rows.symbol = {};
    parts.push_back({"", std::move(parsed)});
    return parts;
  }
  if (names.size() > most_symbols) {
    throw InputError(fmt::format("the column '{}' names more than the limit of {} symbols: check data.columns.symbol",
                                 parsed.symbols.column, most_symbols));
  }
  check_every_row_named(parsed);

  const std::vector<std::size_t> counts = rows_by_symbol(parsed);
  std::vector<std::size_t> part_of(counts.size());
  for (std::size_t id = 1; id < counts.size(); ++id) {
    if (counts[id] == 0) continue;
    part_of[id] = parts.size();
    parts.push_back({parsed.symbols.names()[id], empty_like(parsed)});
  }
  parts.front().parsed.findings = std::move(parsed.findings);
  parts.front().parsed.warnings = std::move(parsed.warnings);
  for (std::size_t row = 0; row < parsed.rows.size(); ++row)
    copy_row(parsed, row, parts[part_of[parsed.rows.symbol[row]]].parsed);
  for (const auto& [line, id] : parsed.null_rows) parts[part_of[id]].parsed.findings.add(Fault::null_row, line);
  return parts;
}

}  // namespace barq::env::reader
