#include "reader/csv/decision_layout.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "reader/csv/table_kinds.hpp"

namespace barq::env::reader {
namespace {

using ColumnList = std::vector<std::size_t>;

bool names_action(std::string_view name) {
  return is_among(folded(name), " action actions signal signals position pos decision side direction order target ");
}

bool may_be_decision(const Cells& cells) {
  return filled_width(cells) >= 2 &&
         std::any_of(cells.begin(), cells.end(), [](std::string_view cell) { return count_digits(cell) >= 4; });
}

/// Of the rows before the first decision, the one that best names a time and an action.
std::optional<std::size_t> find_decision_header(std::span<const SampleRow> rows) {
  std::optional<std::size_t> header;
  int best_score = 0;
  for (std::size_t row = 0; row < rows.size() && best_score < 2; ++row) {
    const Cells& cells = rows[row].cells;
    const int score =
        (names_role(cells, date) ? 1 : 0) + (std::any_of(cells.begin(), cells.end(), names_action) ? 1 : 0);
    const bool acts =
        std::any_of(cells.begin(), cells.end(), [](std::string_view cell) { return parse_position(cell).has_value(); });
    if (score < 2 && may_be_decision(cells)) {
      if (acts) break;
    } else if (score > best_score && filled_width(cells) >= 2) {
      best_score = score;
      header = row;
    }
  }
  return header;
}

TimeColumns find_decision_times(const Sample& sample, const std::string& time_format) {
  try {
    return detect_time_columns(sample, {});
  } catch (const InputError&) {
    if (time_format.find('%') == std::string::npos) throw;
  }
  return detect_time_columns(sample, {.time_format = time_format});
}

std::optional<std::size_t> find_symbol_column(const Sample& sample, std::span<const SymbolBars> symbols) {
  const std::vector<std::string>& names = sample.columns().names;
  const auto named = std::find_if(names.begin(), names.end(), names_symbol);
  if (named != names.end()) return static_cast<std::size_t>(named - names.begin());
  if (symbols.size() == 1) return std::nullopt;
  const Cells& cells = sample.data().front();
  for (std::size_t column = 0; column < cells.size(); ++column) {
    if (std::any_of(symbols.begin(), symbols.end(), [&](const SymbolBars& one) { return one.symbol == cells[column]; }))
      return column;
  }
  throw InputError(fmt::format("there are {} symbols, but no column names one. Write rows of time,symbol,action. {}",
                               symbols.size(), sample.columns().description));
}

/// By its name, else by its words, else as the only one left.
std::size_t find_action_column(const Sample& sample, const DecisionLayout& layout) {
  const Header& header = sample.columns();
  const auto share = [&](std::size_t column, auto test) {
    return std::count_if(sample.data().begin(), sample.data().end(),
                         [&](const Cells& cells) { return test(cell_at(cells, column)); }) *
               2 >=
           std::ssize(sample.data());
  };
  ColumnList filled;
  ColumnList named;
  ColumnList worded;
  for (std::size_t column = 0; column < header.width; ++column) {
    if (column == layout.time.date || column == layout.time.clock || column == layout.symbol) continue;
    const std::string name = column < header.names.size() ? header.names[column] : "";
    if (folded(name) == "action") return column;
    if (names_action(name)) named.push_back(column);
    if (share(column, is_action_word)) worded.push_back(column);
    if (column > layout.time.date && share(column, [](std::string_view cell) { return !cell.empty(); }))
      filled.push_back(column);
  }
  // After a time and an action, the columns are the user's own.
  if (!worded.empty() && layout.time.date == 0 && worded.front() == 1) return 1;
  const ColumnList& best = !worded.empty() ? worded : !named.empty() ? named : filled;
  if (best.size() == 1) return best.front();
  throw InputError(fmt::format("{} the actions: head their column `action`. {}",
                               best.empty() ? "no column holds" : "several columns could hold", header.description));
}

DecisionLayout layout_of_decisions(const TableText& text, std::span<const SymbolBars> symbols,
                                   const std::string& time_format) {
  const Sample sample(text, encodings_to_try(text, "").front(), 0, {2, may_be_decision, find_decision_header});
  if (sample.body().empty()) throw InputError("it holds no decision. Write rows such as 2024-03-01T14:00:00,buy");
  if (sample.data().empty()) {
    const SampleRow& row = sample.body().front();
    throw InputError(
        fmt::format("line {}: '{}' is not a time and an action. Write rows such as 2024-03-01T14:00:00,buy", row.line,
                    printable(fmt::to_string(fmt::join(row.cells, ",")))));
  }
  DecisionLayout layout{sample.encoding(), sample.separator(), sample.header() != nullptr ? sample.header()->line : 0,
                        sample.columns().names, find_decision_times(sample, time_format)};
  layout.symbol = find_symbol_column(sample, symbols);
  layout.action = find_action_column(sample, layout);
  return layout;
}

}  // namespace

bool is_action_word(std::string_view cell) { return parse_position(cell) && count_digits(cell) == 0; }

std::size_t count_digits(std::string_view text) {
  return static_cast<std::size_t>(std::count_if(text.begin(), text.end(), is_digit));
}

DecisionLayout detect_decision_layout(const TableText& text, std::span<const SymbolBars> symbols,
                                      const std::string& time_format) {
  try {
    return layout_of_decisions(text, symbols, time_format);
  } catch (const InputError& error) {
    throw NotATable(error.what());
  }
}

}  // namespace barq::env::reader
