#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "barq/env/reader.hpp"
#include "reader/csv/cells.hpp"
#include "reader/header.hpp"
#include "reader/text.hpp"

namespace barq::env::reader {

struct SampleRow {
  std::size_t line = 0;
  Cells cells;
};

/// A file's first lines as cells, from which its layout is detected. Empty rows are left out.
class Sample {
 public:
  /// `whole` says that `start` is the entire file, so that its last line is complete.
  Sample(std::string_view start, bool whole, std::string encoding, const ReadOptions& options);
  Sample(const Sample&) = delete;
  Sample& operator=(const Sample&) = delete;

  const std::string& encoding() const { return encoding_; }
  char separator() const { return separator_; }

  /// The row that names the prices, if there is one.
  const SampleRow* header() const { return header_ ? &rows_[*header_] : nullptr; }

  /// The rows after the header, or all of them.
  std::span<const SampleRow> body() const { return std::span(rows_).subspan(header_ ? *header_ + 1 : 0); }

  /// The rows of the body that have four numbers or more.
  const std::vector<Cells>& data() const { return data_; }

  /// Their width is the commonest count of cells in data(), or the header's if that is larger.
  const Header& columns() const { return columns_; }

 private:
  void find_header(const ReadOptions& options);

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

/// Whether a row has numbers enough to be a bar.
bool has_four_numbers(const Cells& cells);

}  // namespace barq::env::reader
