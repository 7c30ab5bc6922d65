#include "barq/env/reader.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <fstream>
#include <system_error>

#include "reader/clean/bar_file.hpp"
#include "reader/csv/row_parser.hpp"

namespace barq::env::reader {
namespace {

constexpr std::size_t piece_bytes = std::size_t{1} << 19;

/// `source` gives pieces of piece_bytes, then the rest. `size` is 0 when it is unknown.
BarFile read_source(const ByteSource& source, std::uintmax_t size, const ReadOptions& options) {
  check_file_size(size);
  const std::string start(source());
  const Layout layout = detect_layout(start, start.size() < piece_bytes, options);
  LineReader lines(start, source, layout.format.encoding);
  const std::size_t expected_rows = std::min<std::uintmax_t>(size / layout.line_bytes * 5 / 4, max_bar_rows / 4);
  return make_bar_file(parse_rows(lines, layout, options, expected_rows), options);
}

BarFile read_named_source(const ByteSource& source, std::uintmax_t size, const ReadOptions& options,
                          const std::string& name) {
  try {
    return read_source(source, size, options);
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", name, error.what()));
  }
}

}  // namespace
}  // namespace barq::env::reader

namespace barq::env {

BarFile read_bars(const std::filesystem::path& file, const ReadOptions& options) {
  std::error_code unknown;
  if (std::filesystem::is_directory(file, unknown)) {
    throw InputError(fmt::format("{} is a folder: name a file of bars in data.file or --data", file.string()));
  }
  std::ifstream in(file, std::ios::binary);
  if (!in) {
    const std::string cause = std::generic_category().message(errno);
    throw InputError(
        fmt::format("cannot open the bar file {}: {}. Check the path; data.file is relative to the scenario",
                    file.string(), cause));
  }
  const std::uintmax_t size = std::filesystem::file_size(file, unknown);
  std::string piece(reader::piece_bytes, '\0');
  const auto source = [&] {
    in.read(piece.data(), std::ssize(piece));
    if (in.bad()) throw Error(fmt::format("reading {} failed part-way: check the disk and try again", file.string()));
    return std::string_view(piece.data(), static_cast<std::size_t>(in.gcount()));
  };
  return reader::read_named_source(source, unknown ? 0 : size, options, file.string());
}

BarFile parse_bars(std::string_view content, const ReadOptions& options, const std::string& name) {
  const auto source = [&] {
    const std::string_view piece = content.substr(0, reader::piece_bytes);
    content.remove_prefix(piece.size());
    return piece;
  };
  return reader::read_named_source(source, content.size(), options, name);
}

}  // namespace barq::env
