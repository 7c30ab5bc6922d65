#include "reader/csv/row_parser.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "reader/numbers.hpp"

namespace barq::env::reader {
namespace {

class RowParser {
 public:
  RowParser(const Layout& layout, const ReadOptions& options, std::size_t expected_rows)
      : layout_(layout),
        parsed_{.format = layout.format, .warnings = layout.warnings, .padded_decimals = layout.padded_decimals} {
    for (const Target& target : bind_columns(layout.roles, options, expected_rows, parsed_)) {
      (target.needed ? prices_ : others_).push_back(target);
      if (!target.role.empty()) fewest_cells_ = std::max(fewest_cells_, target.column + 1);
    }
  }

  void parse(std::string_view text, std::size_t line) {
    split_cells(text, layout_.format.separator, cells_);
    const std::size_t filled = filled_width(cells_);
    if (filled == 0) return;

    const auto stamp = layout_.time.read(cells_);
    if (!stamp) {
      parsed_.findings.add(Fault::unreadable_row, line,
                           [&] { return fmt::format("'{}' is not a time", printable(layout_.time.text(cells_))); });
      return;
    }
    // A row that was cut short may end inside a number, and one with more cells has them in the wrong columns.
    if (filled > layout_.width || cells_.size() < fewest_cells_) {
      parsed_.findings.add(Fault::unreadable_row, line,
                           [&] { return fmt::format("it has {} cells, not {}", cells_.size(), layout_.width); });
      return;
    }
    std::array<double, price_roles.size() + 1> prices{};
    for (std::size_t at = 0; at < prices_.size(); ++at) {
      const auto price = parse_number(cells_[prices_[at].column], layout_.format.decimal);
      if (!price) return report_bad_price(prices_[at], line);
      prices[at] = *price;
    }
    for (std::size_t at = 0; at < prices_.size(); ++at) prices_[at].values->push_back(prices[at]);
    for (const Target& target : others_) {
      target.values->push_back(
          parse_quantity(cell_at(cells_, target.column), layout_.format.decimal).value_or(missing_value));
    }
    parsed_.stamps.push_back(*stamp);
    parsed_.rows.line.push_back(static_cast<std::uint32_t>(line));
  }

  ParsedRows take() { return std::move(parsed_); }

 private:
  void report_bad_price(const Target& target, std::size_t line) {
    const std::string_view cell = cells_[target.column];
    if (is_null(cell)) return parsed_.findings.add(Fault::null_row, line);
    parsed_.findings.add(Fault::unreadable_row, line,
                         [&] { return fmt::format("the {} '{}' is not a number", target.role, printable(cell)); });
  }

  const Layout& layout_;
  ParsedRows parsed_;
  std::vector<Target> prices_;  ///< a row needs all of these
  std::vector<Target> others_;
  std::size_t fewest_cells_ = 0;
  Cells cells_;
};

}  // namespace

ParsedRows parse_rows(LineReader& lines, const Layout& layout, const ReadOptions& options, std::size_t expected_rows) {
  RowParser parser(layout, options, expected_rows);
  while (const auto line = lines.next()) {
    if (lines.number() >= layout.first_data_line) parser.parse(*line, lines.number());
  }
  return parser.take();
}

}  // namespace barq::env::reader
