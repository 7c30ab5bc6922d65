#include "reader/csv/decision_rows.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "reader/clean/symbols.hpp"
#include "reader/csv/decision_layout.hpp"
#include "reader/numbers.hpp"

namespace barq::env::reader {
namespace {

constexpr std::size_t longest_decision_line = 4096;

class DecisionParser {
 public:
  DecisionParser(const DecisionLayout& layout, std::span<const SymbolBars> symbols, std::string_view place)
      : layout_(layout), symbols_(symbols), rows_{.times = {.findings = Findings(place)}}, begun_(symbols.size()) {
    for (std::size_t at = 0; symbols.size() > 1 && at < symbols.size(); ++at) places_.emplace(symbols[at].symbol, at);
  }

  std::size_t size() const { return rows_.action.size(); }

  void parse(std::string_view text, std::size_t line) {
    if (text.size() > longest_decision_line) {
      throw InputError(
          fmt::format("it is longer than {} bytes. Write one time,action pair a line", longest_decision_line));
    }
    split_cells(text, layout_.separator, cells_);
    if (filled_width(cells_) == 0 ||
        std::equal(cells_.begin(), cells_.end(), layout_.names.begin(), layout_.names.end()))
      return;
    const auto stamp = layout_.time.read(cells_);
    const std::string_view word = cell_at(cells_, layout_.action);
    if (!stamp) return skip_remark(text, word, line);
    const auto action = parse_position(word);
    if (!action && is_null(word) && is_warming_up()) {
      return rows_.times.findings.add(Fault::unreadable_row, line, [] { return "it has no action yet"; });
    }
    if (!action) {
      throw InputError(fmt::format("'{}' is not an action. Write buy or long, sell or short, and flat; or 1, -1 and 0",
                                   printable(word, 40)));
    }
    if (!is_action_word(word)) {
      if (first_number_line_ == 0) first_number_line_ = line;
      any_minus_one_ = any_minus_one_ || action == Action::sell;
    }
    begun_[rows_.symbol.emplace_back(symbol_of_row())] = true;
    rows_.action.push_back(*action);
    rows_.times.stamps.push_back(*stamp);
    rows_.times.rows.line.push_back(static_cast<std::uint32_t>(line));
  }

  DecisionRows take() {
    if (size() == 0) throw InputError("it holds no decision. Write rows such as 2024-03-01T14:00:00,buy");
    if (first_number_line_ != 0 && !any_minus_one_) {
      throw InputError(fmt::format(
          "{} {}: a number is not an action in a file without a -1, since MarketEnv numbers buy, sell and flat 0, 1 "
          "and 2. Write buy or long, sell or short, and flat",
          rows_.times.findings.place(), first_number_line_));
    }
    return std::move(rows_);
  }

 private:
  std::size_t symbol_of_row() { return layout_.symbol ? place_of(cell_at(cells_, *layout_.symbol)) : 0; }

  /// An indicator has no value on its first bars. Later, an empty action could mean to hold or to close.
  bool is_warming_up() { return !begun_[symbol_of_row()]; }

  /// A title or a footer. A row that may be a mistyped decision is refused, since its loss would change the trades.
  void skip_remark(std::string_view text, std::string_view word, std::size_t line) {
    const std::string time_text = layout_.time.text(cells_);
    const std::vector<std::string> words = folded_words(text);
    const bool acts = is_action_word(word) || (parse_position(word) && count_digits(time_text) > 0);
    const bool garbled = count_digits(text) >= 8 || std::any_of(words.begin(), words.end(), is_action_word);
    const std::string fault = fmt::format("'{}' is not a time", printable(time_text, 40));
    if (acts || (size() > 0 && garbled)) throw InputError(fault + ". Write rows such as 2024-03-01T14:00:00,buy");
    if (size() > 0 || (garbled && count_digits(text) >= 8))
      rows_.times.findings.add(Fault::unreadable_row, line, [&]() -> const std::string& { return fault; });
  }

  std::size_t place_of(std::string_view name) {
    if (const auto found = places_.find(name); found != places_.end()) return found->second;
    if (const auto found = respelled_.find(name); found != respelled_.end()) return found->second;
    // A lone symbol is named after its file, so its decisions may call it anything.
    if (symbols_.size() == 1 && places_.empty()) return places_.emplace(name, 0).first->second;
    const auto is_alike = [letters = folded(name)](const auto& place) { return folded(place.first) == letters; };
    if (std::count_if(places_.begin(), places_.end(), is_alike) == 1) {
      return respelled_.emplace(name, std::find_if(places_.begin(), places_.end(), is_alike)->second).first->second;
    }
    if (symbols_.size() == 1) {
      throw InputError(fmt::format("'{}' is a second symbol after '{}', but the bars are of one. Keep that one's rows",
                                   printable(name), printable(places_.begin()->first)));
    }
    std::vector<std::string> names;
    names.reserve(symbols_.size());
    for (const SymbolBars& one : symbols_) names.push_back(one.symbol);
    throw InputError(fmt::format("'{}' is none of the symbols, which are {}", printable(name), list_names(names)));
  }

  const DecisionLayout& layout_;
  std::span<const SymbolBars> symbols_;
  DecisionRows rows_;
  std::vector<bool> begun_;  ///< whether each symbol has a decision
  std::map<std::string, std::size_t, std::less<>> places_;
  std::map<std::string, std::size_t, std::less<>> respelled_;  ///< in another case or punctuation
  std::size_t first_number_line_ = 0;
  bool any_minus_one_ = false;
  Cells cells_;
};

}  // namespace

DecisionRows parse_decision_rows(const TableText& text, std::span<const SymbolBars> symbols,
                                 const std::string& time_format) {
  const DecisionLayout layout = detect_decision_layout(text, symbols, time_format);
  const std::string_view place = text.json ? "row" : "line";
  DecisionParser parser(layout, symbols, place);
  LineReader lines(text.start, text.rest, layout.encoding);
  while (const auto line = lines.next()) {
    if (lines.number() <= layout.header_line) continue;
    const std::size_t number = lines.number() - (text.json ? layout.header_line : 0);
    try {
      parser.parse(*line, number);
    } catch (const InputError& error) {
      throw InputError(fmt::format("{} {}: {}", place, number, error.what()));
    }
  }
  return parser.take();
}

}  // namespace barq::env::reader
