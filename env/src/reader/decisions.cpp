#include "barq/env/decisions.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "reader/clean/date_order.hpp"
#include "reader/csv/decision_rows.hpp"
#include "reader/csv/sample.hpp"

namespace barq::env::reader {
namespace {

void place_decision(const DecisionRows& rows, std::size_t row, std::span<const SymbolBars> symbols,
                    DecisionFile& file) {
  const Stamp& stamp = rows.times.stamps[row];
  if (stamp.order_open) {
    throw InputError(fmt::format("{:02}/{:02}/{:02} is no date in the order of the other rows. Correct it", stamp.first,
                                 stamp.second, stamp.third));
  }
  const SymbolBars& traded = symbols[rows.symbol[row]];
  const Bars& bars = *traded.bars;
  const Time at = to_clock(given_time(stamp), bars.clock, "the time");
  const std::size_t bar = bars.index_at(at);
  if (bar == bars.size() || bars.time[bar] != at) {
    const bool between_bars = bar > 0 && bar < bars.size();
    throw InputError(fmt::format(
        "no bar {}opens at {}. Give the time of the bar observed; the bars run from {} to {}{}",
        symbols.size() > 1 ? fmt::format("of {} ", printable(traded.symbol)) : "", format_time(at),
        format_time(bars.time.front()), format_time(bars.time.back()),
        between_bars ? ". Cleaning may have dropped that row: `barq data --write` gives the bars that are left" : ""));
  }
  std::optional<Action>& decision = file.by_symbol[rows.symbol[row]][bar];
  if (decision) throw InputError(fmt::format("{} already has a decision. Keep one of them", format_time(at)));
  decision = rows.action[row];
  file.first_time = std::min(file.first_time, at);
}

/// `order` is that of day and month; when empty, the rows must settle it.
DecisionFile place_decisions(DecisionRows rows, std::span<const SymbolBars> symbols, const std::string& order) {
  settle_date_order(rows.times, order);
  DecisionFile file{.first_time = std::numeric_limits<Time>::max()};
  for (const SymbolBars& one : symbols) file.by_symbol.emplace_back(one.bars->size());
  bool clock_assumed = false;
  for (std::size_t row = 0; row < rows.action.size(); ++row) {
    try {
      place_decision(rows, row, symbols, file);
    } catch (const InputError& error) {
      throw InputError(fmt::format("{} {}: {}", rows.times.findings.place(), rows.times.rows.line[row], error.what()));
    }
    const Clock& clock = symbols[rows.symbol[row]].bars->clock;
    if (clock_assumed || !clock.shifted || rows.times.stamps[row].has_offset) continue;
    clock_assumed = true;
    file.warnings.push_back(
        {"assumed_clock", fmt::format("the decisions have no offset from UTC, so they are taken to be in {}, as the "
                                      "bars now are. If they are on the bar file's own clock, add their offset",
                                      clock.zone)});
  }
  BarFile report;
  rows.times.findings.report(false, report);
  for (const Warning& warning : report.warnings)
    file.warnings.push_back({warning.code, "decisions: " + warning.message});
  return file;
}

/// The order that data.time_format gives or implies.
std::string order_of_format(const std::string& time_format) {
  const std::size_t day = time_format.find("%d");
  const std::size_t month = time_format.find("%m");
  if (day == std::string::npos || month == std::string::npos) return time_format;
  return time_format.find("%y") < std::min(day, month)   ? "year_first"
         : time_format.find("%Y") < std::min(day, month) ? ""
         : day < month                                   ? "day_first"
                                                         : "month_first";
}

/// A few decisions seldom show which number is the day, but mostly only one order puts them all on bars.
DecisionFile place_in_fitting_order(const DecisionRows& rows, std::span<const SymbolBars> symbols,
                                    const std::string& time_format) {
  const std::vector<Stamp>& stamps = rows.times.stamps;
  if (std::none_of(stamps.begin(), stamps.end(), [](const Stamp& stamp) { return stamp.order_open; }))
    return place_decisions(rows, symbols, "");
  const std::string preferred = order_of_format(time_format);
  std::vector<DecisionFile> fitting;
  for (const std::string order : {"day_first", "month_first", "year_first"}) {
    try {
      DecisionFile file = place_decisions(rows, symbols, order);
      if (order == preferred) return file;
      if (fitting.empty() || fitting.front().by_symbol != file.by_symbol) fitting.push_back(std::move(file));
    } catch (const InputError&) {
      continue;
    }
  }
  return fitting.size() == 1 ? std::move(fitting.front()) : place_decisions(rows, symbols, preferred);
}

DecisionFile read_decision_input(const Input& input, std::span<const SymbolBars> symbols,
                                 const std::string& time_format) {
  const auto is_bare = [](const SymbolBars& one) { return one.bars == nullptr || one.bars->empty(); };
  if (symbols.empty() || std::any_of(symbols.begin(), symbols.end(), is_bare)) throw Error("decisions need bars");
  try {
    std::optional<DecisionRows> rows;
    const std::vector<Warning> skipped = for_each_table(input, "", [&](const TableText& text) {
      DecisionRows found = parse_decision_rows(text, symbols, time_format);
      if (rows) throw InputError("this is a second table of decisions. Put them all in one");
      rows = std::move(found);
    });
    DecisionFile file = place_in_fitting_order(rows.value(), symbols, time_format);
    file.warnings.insert(file.warnings.end(), skipped.begin(), skipped.end());
    return file;
  } catch (const InputError& error) {
    const std::string_view cause = error.what();
    const bool placed = cause.starts_with("line ") || cause.starts_with("row ");
    throw InputError(fmt::format("{}{} {}", input.file.string(), placed ? ',' : ':', cause));
  }
}

}  // namespace
}  // namespace barq::env::reader

namespace barq::env {

std::optional<Action> parse_position(std::string_view text) {
  text = reader::trim(text);
  if (const auto number = reader::any_number(text)) {
    for (const Action action : every_action) {
      if (*number == direction(action)) return action;
    }
    return std::nullopt;
  }
  std::string word = reader::narrowed(text).value_or(std::string(text));
  for (char& c : word) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  return word == "long" ? Action::buy : word == "short" ? Action::sell : parse_action(word);
}

DecisionFile read_decisions(const std::filesystem::path& file, std::span<const SymbolBars> symbols,
                            const std::string& time_format) {
  reader::check_readable(file, "decision file", "Give --actions a file of time,action rows");
  return reader::read_decision_input({file}, symbols, time_format);
}

DecisionFile parse_decisions(std::string_view content, std::span<const SymbolBars> symbols,
                             const std::string& time_format, const std::string& name) {
  return reader::read_decision_input({name, content}, symbols, time_format);
}

}  // namespace barq::env
