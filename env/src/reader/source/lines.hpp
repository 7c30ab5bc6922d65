#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "reader/source/decoder.hpp"

namespace barq::env::reader {

/// Gives a file's next bytes, valid until the next call, and nothing at its end.
using ByteSource = std::function<std::string_view()>;

/// The lines of a stream in UTF-8, ended by LF, CRLF or CR. It holds one piece of the stream at a time.
class LineReader {
 public:
  /// `start` holds the bytes already taken from `source`.
  LineReader(std::string_view start, ByteSource source, const std::string& encoding);

  /// Valid until the next call. Throws InputError past the limits on size, lines and line length.
  std::optional<std::string_view> next();

  /// Of the line last given, from 1.
  std::size_t number() const { return number_; }

  /// Whether that line lacks a line end, as in a file that was cut short.
  bool is_open() const { return open_; }

 private:
  bool refill();

  ByteSource source_;
  Decoder decoder_;
  std::string text_;
  std::size_t position_ = 0;
  std::size_t next_feed_ = 0;  ///< the next LF in text_, kept so that a file of CRs is not searched for each line
  std::size_t number_ = 0;
  std::uintmax_t bytes_ = 0;
  bool ended_ = false;
  bool open_ = false;
};

/// Throw InputError above max_bar_file_bytes and max_bar_rows.
void check_file_size(std::uintmax_t bytes);
void check_line_count(std::uintmax_t lines);

}  // namespace barq::env::reader
