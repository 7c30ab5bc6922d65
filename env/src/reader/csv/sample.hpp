#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "barq/env/reader.hpp"
#include "reader/csv/cells.hpp"
#include "reader/header.hpp"
#include "reader/source/tables.hpp"
#include "reader/text.hpp"

namespace barq::env::reader {

struct SampleRow {
  std::size_t line = 0;
  Cells cells;
};

/// What tells a table of bars, of ticks or of decisions from the text around it.
struct TableKind {
  std::size_t fewest_cells = 2;
  std::function<bool(const Cells&)> is_data;
  std::function<std::optional<std::size_t>(std::span<const SampleRow>)> find_header;
};

/// A file's first lines as cells, from which its layout is detected. Empty rows are left out.
class Sample {
 public:
  /// A `separator` of 0 is detected.
  Sample(const TableText& text, std::string encoding, char separator, const TableKind& kind);
  Sample(const Sample&) = delete;
  Sample& operator=(const Sample&) = delete;

  const std::string& encoding() const { return encoding_; }
  char separator() const { return separator_; }

  /// The row that names the columns, if there is one.
  const SampleRow* header() const { return header_ ? &rows_[*header_] : nullptr; }

  /// The rows after the header, or all of them.
  std::span<const SampleRow> body() const { return std::span(rows_).subspan(header_ ? *header_ + 1 : 0); }

  /// The rows of the body that are data of the table's kind.
  const std::vector<Cells>& data() const { return data_; }

  /// Their width is the commonest count of cells in data(), or the header's if that is larger.
  const Header& columns() const { return columns_; }

 private:
  std::string encoding_;
  std::vector<std::string> lines_;  ///< what the cells point into
  char separator_ = ',';
  std::vector<SampleRow> rows_;
  std::optional<std::size_t> header_;
  std::vector<Cells> data_;
  Header columns_;
};

/// With either decimal mark.
std::optional<double> any_number(std::string_view cell);

/// The encodings to try: the one chosen, else those that the first bytes allow.
std::vector<std::string> encodings_to_try(const TableText& text, const std::string& chosen);

}  // namespace barq::env::reader
