#include "reader/source/lines.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "barq/env/reader.hpp"

namespace barq::env::reader {

void check_file_size(std::uintmax_t bytes) {
  if (bytes > max_bar_file_bytes) {
    throw InputError(fmt::format("the file is larger than the limit of {} GiB: export a shorter range or longer bars",
                                 max_bar_file_bytes >> 30U));
  }
}

void check_line_count(std::uintmax_t lines) {
  if (lines > max_bar_rows) {
    throw InputError(fmt::format("the file has more than the limit of {} lines: export a shorter range or longer bars",
                                 max_bar_rows));
  }
}

LineReader::LineReader(std::string_view start, ByteSource source, const std::string& encoding)
    : source_(std::move(source)), decoder_(encoding), bytes_(start.size()) {
  decoder_.append(start, text_);
  if (text_.starts_with("\uFEFF")) text_.erase(0, 3);
  next_feed_ = text_.find('\n');
}

bool LineReader::refill() {
  const std::string_view bytes = ended_ ? std::string_view{} : source_();
  ended_ = bytes.empty();
  if (ended_) return false;
  bytes_ += bytes.size();
  check_file_size(bytes_);
  text_.erase(0, std::exchange(position_, 0));
  decoder_.append(bytes, text_);
  next_feed_ = text_.find('\n');
  return true;
}

std::optional<std::string_view> LineReader::next() {
  while (true) {
    if (next_feed_ < position_) next_feed_ = text_.find('\n', position_);
    const std::string_view rest = std::string_view(text_).substr(position_);
    const std::string_view to_feed = rest.substr(0, next_feed_ - position_);
    const std::string_view line = to_feed.substr(0, to_feed.find('\r'));
    if (line.size() > max_bar_line_bytes) {
      throw InputError(fmt::format("line {} is longer than the limit of {} bytes: give a text file with one row a line",
                                   number_ + 1, max_bar_line_bytes));
    }
    // Two more bytes show whether a CR is half of a line end. A CRLF written in text mode becomes CR CR LF.
    if (line.size() + 3 > rest.size() && refill()) continue;
    if (rest.empty()) return std::nullopt;

    const std::string_view end = rest.substr(line.size());
    position_ += line.size() + (end.starts_with("\r\r\n") ? 3 : end.starts_with("\r\n") ? 2 : end.empty() ? 0 : 1);
    open_ = end.empty();
    check_line_count(++number_);
    return line;
  }
}

}  // namespace barq::env::reader
