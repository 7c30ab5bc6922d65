#include "reader/rows.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "reader/numbers.hpp"

namespace barq::env::reader {
namespace {

constexpr double missing_value = std::numeric_limits<double>::quiet_NaN();

class RowParser {
 public:
  RowParser(const Layout& layout, const ReadOptions& options, std::size_t expected_rows, Findings& findings)
      : layout_(layout), findings_(findings) {
    Bars& bars = parsed_.rows.bars;
    const auto add = [&](std::vector<Target>& targets, Role role, std::vector<double>& values) {
      if (!layout.column[role]) return;
      targets.push_back({*layout.column[role], role_names[role], &values});
      fewest_cells_ = std::max(fewest_cells_, *layout.column[role] + 1);
    };
    add(prices_, open, bars.open);
    add(prices_, high, bars.high);
    add(prices_, low, bars.low);
    add(prices_, close, bars.close);
    if (options.adjusted) add(prices_, adjusted_close, parsed_.rows.adjusted_close);
    add(others_, volume, bars.volume);
    add(others_, spread, bars.spread);
    for (const std::string& name : options.extra) bars.extra.push_back({name, {}});
    for (std::size_t at = 0; at < bars.extra.size(); ++at)
      others_.push_back({layout.extra[at], "", &bars.extra[at].values});

    for (const auto* targets : {&prices_, &others_}) {
      for (const Target& target : *targets) target.values->reserve(expected_rows);
    }
    parsed_.stamps.reserve(expected_rows);
    parsed_.rows.line.reserve(expected_rows);
  }

  void parse(std::string_view text, std::size_t line) {
    split_cells(text, layout_.format.separator, cells_);
    const std::size_t filled = filled_width(cells_);
    if (filled == 0) return;

    const auto stamp = layout_.time.read(cells_);
    if (!stamp) {
      findings_.add(Fault::unreadable_row, line,
                    [&] { return fmt::format("'{}' is not a time", printable(layout_.time.text(cells_))); });
      return;
    }
    // A row that was cut short may end inside a number, and one with more cells has them in the wrong columns.
    if (filled > layout_.width || cells_.size() < fewest_cells_) {
      findings_.add(Fault::unreadable_row, line,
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
  struct Target {
    std::size_t column;
    std::string_view role;
    std::vector<double>* values;
  };

  void report_bad_price(const Target& target, std::size_t line) {
    const std::string_view cell = cells_[target.column];
    if (is_null(cell)) return findings_.add(Fault::null_row, line);
    findings_.add(Fault::unreadable_row, line,
                  [&] { return fmt::format("the {} '{}' is not a number", target.role, printable(cell)); });
  }

  const Layout& layout_;
  Findings& findings_;
  ParsedRows parsed_;
  std::vector<Target> prices_;  ///< a row needs all of these
  std::vector<Target> others_;
  std::size_t fewest_cells_ = 0;
  Cells cells_;
};

}  // namespace

ParsedRows parse_rows(LineReader& lines, const Layout& layout, const ReadOptions& options, std::size_t expected_rows,
                      Findings& findings) {
  RowParser parser(layout, options, expected_rows, findings);
  while (const auto line = lines.next()) {
    if (lines.number() >= layout.first_data_line) parser.parse(*line, lines.number());
  }
  ParsedRows parsed = parser.take();
  if (findings.count(Fault::unreadable_row) > parsed.rows.size()) {
    throw InputError(
        fmt::format("most rows are not bars: {}. Correct them, or set data.separator, data.decimal, data.time_format "
                    "or data.columns",
                    findings.describe(Fault::unreadable_row)));
  }
  if (parsed.rows.size() == 0) {
    throw InputError(fmt::format("found no bars, only {}. Check data.columns", findings.describe(Fault::null_row)));
  }
  return parsed;
}

}  // namespace barq::env::reader
