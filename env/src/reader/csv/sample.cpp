#include "reader/csv/sample.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>
#include <utility>

#include "reader/numbers.hpp"
#include "reader/source/lines.hpp"

namespace barq::env::reader {
namespace {

constexpr std::size_t most_sample_rows = 1000;

/// The separator that cuts most lines into `wanted_cells` or more. A comma comes last, since it is also a decimal mark,
/// and blanks are taken only when nothing else fits.
char detect_separator(const std::vector<std::string>& lines, std::size_t wanted_cells) {
  Cells cells;
  const auto lines_cut = [&](char separator, std::size_t fewest_cells) {
    return std::count_if(lines.begin(), lines.end(), [&](const std::string& line) {
      split_cells(line, separator, cells);
      return cells.size() - static_cast<std::size_t>(std::count(cells.begin(), cells.end(), "")) >= fewest_cells;
    });
  };
  constexpr std::array<char, 4> separators{'\t', ';', '|', ','};
  for (const std::size_t fewest_cells : {wanted_cells, std::size_t{2}}) {
    std::array<std::ptrdiff_t, separators.size()> counts{};
    for (std::size_t at = 0; at < counts.size(); ++at) counts[at] = lines_cut(separators[at], fewest_cells);
    const std::ptrdiff_t most = *std::max_element(counts.begin(), counts.end());
    for (std::size_t at = 0; at < counts.size(); ++at) {
      if (counts[at] * 2 > most) return separators[at];
    }
    if (lines_cut(' ', wanted_cells) * 2 > std::ssize(lines)) return ' ';
  }
  return ',';
}

}  // namespace

std::optional<double> any_number(std::string_view cell) {
  const auto value = parse_number(cell, '.');
  return value ? value : parse_number(cell, ',');
}

std::vector<std::string> encodings_to_try(const TableText& text, const std::string& chosen) {
  if (text.json) return {"UTF-8"};
  return chosen.empty() ? possible_encodings(text.start) : std::vector{chosen};
}

Sample::Sample(const TableText& text, std::string encoding, char separator, const TableKind& kind)
    : encoding_(std::move(encoding)) {
  LineReader reader(
      text.start, [] { return std::string_view{}; }, encoding_);
  std::vector<std::size_t> numbers;
  while (lines_.size() <= most_sample_rows) {
    const auto line = reader.next();
    if (!line) break;
    if (trim(*line).empty()) continue;
    lines_.emplace_back(*line);
    numbers.push_back(reader.number());
  }
  if (!text.whole && !lines_.empty()) lines_.pop_back();

  separator_ = text.json ? '\t' : separator != 0 ? separator : detect_separator(lines_, kind.fewest_cells);
  for (std::size_t at = 0; at < lines_.size(); ++at) {
    SampleRow row{.line = numbers[at]};
    split_cells(lines_[at], separator_, row.cells);
    if (filled_width(row.cells) > 0) rows_.push_back(std::move(row));
  }
  header_ = kind.find_header(rows_);

  std::map<std::size_t, std::size_t> widths;
  for (const SampleRow& row : body()) {
    if (!kind.is_data(row.cells)) continue;
    data_.push_back(row.cells);
    if (++widths[row.cells.size()] > widths[columns_.width]) columns_.width = row.cells.size();
  }
  if (header_) columns_.names.assign(header()->cells.begin(), header()->cells.end());
  columns_.width = std::max(columns_.width, columns_.names.size());
  if (rows_.empty()) return;
  const SampleRow& shown = rows_[header_.value_or(0)];
  columns_.description = fmt::format("{} holds: {}", text.json ? "The table" : fmt::format("Line {}", shown.line),
                                     printable(fmt::to_string(fmt::join(shown.cells, " | ")), 400));
}

}  // namespace barq::env::reader
