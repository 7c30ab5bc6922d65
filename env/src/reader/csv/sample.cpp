#include "reader/csv/sample.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>
#include <set>
#include <utility>

#include "reader/column_names.hpp"
#include "reader/numbers.hpp"
#include "reader/source/lines.hpp"

namespace barq::env::reader {
namespace {

constexpr std::size_t most_sample_rows = 1000;

/// The separator that cuts most lines into five cells or more. A comma comes last, since it is also a decimal mark,
/// and blanks are taken only when nothing else fits.
char detect_separator(const std::vector<std::string>& lines) {
  Cells cells;
  const auto lines_cut = [&](char separator, std::size_t fewest_cells) {
    return std::count_if(lines.begin(), lines.end(), [&](const std::string& line) {
      split_cells(line, separator, cells);
      return cells.size() - static_cast<std::size_t>(std::count(cells.begin(), cells.end(), "")) >= fewest_cells;
    });
  };
  constexpr std::array<char, 4> separators{'\t', ';', '|', ','};
  for (const std::size_t fewest_cells : {std::size_t{5}, std::size_t{2}}) {
    std::array<std::ptrdiff_t, separators.size()> counts{};
    for (std::size_t at = 0; at < counts.size(); ++at) counts[at] = lines_cut(separators[at], fewest_cells);
    const std::ptrdiff_t most = *std::max_element(counts.begin(), counts.end());
    for (std::size_t at = 0; at < counts.size(); ++at) {
      if (counts[at] * 2 > most) return separators[at];
    }
    if (lines_cut(' ', 5) * 2 > std::ssize(lines)) return ' ';
  }
  return ',';
}

/// How many roles a row names; 0 unless it names a price.
std::size_t header_score(const Cells& cells, const ReadOptions& options) {
  std::set<std::string> wanted;
  for (const auto& [role, name] : options.columns) wanted.insert(folded(name));
  std::set<Role> roles;
  std::size_t chosen = 0;
  for (const std::string_view cell : cells) {
    if (cell.empty() || any_number(cell)) continue;
    if (const auto match = match_column_name(cell)) {
      roles.insert(match->role);
    } else {
      chosen += wanted.count(folded(cell));
    }
  }
  const bool names_a_price = roles.lower_bound(open) != roles.upper_bound(close);
  return names_a_price || chosen > 0 ? roles.size() + chosen : 0;
}

}  // namespace

std::optional<double> any_number(std::string_view cell) {
  const auto value = parse_number(cell, '.');
  return value ? value : parse_number(cell, ',');
}

bool has_four_numbers(const Cells& cells) {
  int numbers = 0;
  return std::any_of(cells.begin(), cells.end(),
                     [&](std::string_view cell) { return any_number(cell) && ++numbers == 4; });
}

Sample::Sample(std::string_view start, bool whole, std::string encoding, const ReadOptions& options)
    : encoding_(std::move(encoding)) {
  LineReader reader(
      start, [] { return std::string_view{}; }, encoding_);
  std::vector<std::size_t> numbers;
  while (lines_.size() <= most_sample_rows) {
    const auto line = reader.next();
    if (!line) break;
    if (trim(*line).empty()) continue;
    lines_.emplace_back(*line);
    numbers.push_back(reader.number());
  }
  if (!whole && !lines_.empty()) lines_.pop_back();

  separator_ = options.separator != 0 ? options.separator : detect_separator(lines_);
  for (std::size_t at = 0; at < lines_.size(); ++at) {
    SampleRow row{.line = numbers[at]};
    split_cells(lines_[at], separator_, row.cells);
    if (filled_width(row.cells) > 0) rows_.push_back(std::move(row));
  }
  find_header(options);

  std::map<std::size_t, std::size_t> widths;
  for (const SampleRow& row : body()) {
    if (!has_four_numbers(row.cells)) continue;
    data_.push_back(row.cells);
    if (++widths[row.cells.size()] > widths[columns_.width]) columns_.width = row.cells.size();
  }
  if (header_) columns_.names.assign(header()->cells.begin(), header()->cells.end());
  columns_.width = std::max(columns_.width, columns_.names.size());
  if (rows_.empty()) return;
  const SampleRow& shown = rows_[header_.value_or(0)];
  columns_.description =
      fmt::format("Line {} holds: {}", shown.line, printable(fmt::to_string(fmt::join(shown.cells, " | ")), 400));
}

void Sample::find_header(const ReadOptions& options) {
  std::size_t best_score = 0;
  for (std::size_t row = 0; row < rows_.size(); ++row) {
    const std::size_t score = header_score(rows_[row].cells, options);
    if (score < 4 && has_four_numbers(rows_[row].cells)) break;
    // A title may name a price as well, but has fewer cells than the rows below it.
    const bool wide = row + 1 < rows_.size() && filled_width(rows_[row].cells) >= filled_width(rows_[row + 1].cells);
    if (score > best_score && (score >= 3 || (wide && (score >= 2 || !options.columns.empty())))) {
      best_score = score;
      header_ = row;
    }
  }
}

}  // namespace barq::env::reader
