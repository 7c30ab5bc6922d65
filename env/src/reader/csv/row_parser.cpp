#include "reader/csv/row_parser.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "reader/csv/layout.hpp"
#include "reader/csv/table_kinds.hpp"
#include "reader/numbers.hpp"

namespace barq::env::reader {
namespace {

class RowParser {
 public:
  RowParser(const Layout& layout, const ReadOptions& options, std::size_t expected_rows)
      : layout_(layout),
        parsed_{.format = layout.format,
                .findings = Findings(layout.format.json ? "row" : "line"),
                .warnings = layout.warnings,
                .padded_decimals = layout.padded_decimals,
                .ticks = layout.ticks} {
    for (const Target& target : bind_columns(layout.roles, options, expected_rows, parsed_)) {
      (target.needed ? prices_ : others_).push_back(target);
      if (target.needed) fewest_cells_ = std::max(fewest_cells_, target.column + 1);
      if (target.needed || target.role == role_names[volume] || target.role == role_names[spread])
        full_cells_ = std::max(full_cells_, target.column + 1);
    }
    labels_ = bind_labels(layout.roles, layout.names, parsed_);
    const std::string time_name = layout.time.date < layout.names.size() ? layout.names[layout.time.date] : "";
    parsed_.times_are_closes = names_close_time(time_name);
    parsed_.times_are_instants = folded(time_name) == "localtime";
  }

  /// `unended` says that no line end follows.
  void parse(std::string_view text, std::size_t line, bool unended) {
    split_cells(text, layout_.format.separator, cells_);
    const std::size_t filled = filled_width(cells_);
    if (filled == 0) return;

    const auto stamp = layout_.time.read(cells_);
    if (!stamp) {
      if (filled > price_roles.size()) check_further_header(line);
      parsed_.findings.add(Fault::unreadable_row, line,
                           [&] { return fmt::format("'{}' is not a time", printable(layout_.time.text(cells_))); });
      return;
    }
    // A row with more cells has them in the wrong columns.
    if (filled > layout_.width || cells_.size() < fewest_cells_) return report_width(line);
    std::array<double, price_roles.size() + 1> prices{};
    for (std::size_t at = 0; at < prices_.size(); ++at) {
      const auto price = parse_number(cells_[prices_[at].column], layout_.format.decimal);
      if (!price) return report_bad_price(prices_[at], line);
      prices[at] = *price;
    }
    // A short row may lack only its volume. But it may also be cut inside a number, or have lost an earlier cell.
    const bool like_the_last = std::exchange(previous_cells_, cells_.size()) == cells_.size();
    if (cells_.size() < full_cells_ && ((unended && !like_the_last) || !make_a_bar(prices))) return report_width(line);

    for (std::size_t at = 0; at < prices_.size(); ++at) prices_[at].values->push_back(prices[at]);
    for (const Target& target : others_) target.values->push_back(quantity(target));
    for (const LabelTarget& target : labels_)
      target.values->push_back(target.labels->id(cell_at(cells_, target.column)));
    parsed_.stamps.push_back(*stamp);
    parsed_.rows.line.push_back(static_cast<std::uint32_t>(line));
  }

  ParsedRows take() { return std::move(parsed_); }

 private:
  static bool make_a_bar(std::span<const double> prices) {
    return prices[2] <= std::min(prices[0], prices[3]) && prices[1] >= std::max(prices[0], prices[3]);
  }

  double quantity(const Target& target) {
    const double value = parse_quantity(cell_at(cells_, target.column), layout_.format.decimal).value_or(missing_value);
    if (!layout_.ticks || target.role != role_names[spread]) return value;
    // A tick lists only the side that moved.
    if (!std::isnan(value)) ask_ = value;
    return ask_;
  }

  void report_width(std::size_t line) {
    parsed_.findings.add(Fault::unreadable_row, line,
                         [&] { return fmt::format("it has {} cells, not {}", cells_.size(), layout_.width); });
  }

  void report_bad_price(const Target& target, std::size_t line) {
    const std::string_view cell = cells_[target.column];
    if (layout_.ticks && cell.empty()) {
      for (const Target& other : others_) quantity(other);
    } else if (is_null(cell)) {
      const auto& column = layout_.roles.column[symbol];
      parsed_.add_null_row(line, column ? cell_at(cells_, *column) : "");
    } else {
      parsed_.findings.add(Fault::unreadable_row, line,
                           [&] { return fmt::format("the {} '{}' is not a number", target.role, printable(cell)); });
    }
  }

  /// Where two exports were joined, the second may have its columns in another order.
  void check_further_header(std::size_t line) const {
    if (!names_role(cells_, open) || !names_role(cells_, close)) return;
    for (const auto* targets : {&prices_, &others_}) {
      for (const Target& target : *targets) {
        const std::string_view name = cell_at(cells_, target.column);
        const auto match = match_column_name(name);
        if (match && role_names[match->role] == target.role) continue;
        if (target.column < layout_.names.size() && folded(name) == folded(layout_.names[target.column])) continue;
        if (name.empty() && !target.needed) continue;
        throw InputError(fmt::format(
            "{} {} is a second header with other columns: it has '{}' where the rows above have {}. Join the exports "
            "with their columns in one order",
            parsed_.findings.place(), line, printable(name),
            target.role.empty() ? "a column of features.extra" : fmt::format("the {}", target.role)));
      }
    }
  }

  const Layout& layout_;
  ParsedRows parsed_;
  std::vector<Target> prices_;  ///< a row needs all of these
  std::vector<Target> others_;
  std::vector<LabelTarget> labels_;
  std::size_t fewest_cells_ = 0;
  std::size_t full_cells_ = 0;
  std::size_t previous_cells_ = 0;
  double ask_ = missing_value;
  Cells cells_;
};

}  // namespace

ParsedRows parse_rows(const TableText& text, const ReadOptions& options) {
  const Layout layout = detect_layout(text, options);
  RowParser parser(layout, options, std::min<std::uintmax_t>(text.size / layout.line_bytes * 5 / 4, max_bar_rows / 4));
  const std::size_t uncounted_lines = text.json ? layout.format.header_line : 0;
  LineReader lines(text.start, text.rest, layout.format.encoding);
  while (const auto line = lines.next()) {
    if (lines.number() >= layout.first_data_line)
      parser.parse(*line, lines.number() - uncounted_lines, lines.is_open());
  }
  return parser.take();
}

}  // namespace barq::env::reader
