#include "barq/env/reader.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <fstream>
#include <system_error>

#include "reader/cleaning.hpp"
#include "reader/inspection.hpp"
#include "reader/ordering.hpp"
#include "reader/resample.hpp"
#include "verdict/leaks.hpp"

namespace barq::env::reader {
namespace {

constexpr std::size_t piece_bytes = std::size_t{1} << 19;

void keep_date_range(Rows& rows, const ReadOptions& options, const RowsRead& read) {
  if (!options.from && !options.to) return;
  rows.keep_if([&](std::size_t row) {
    const Time at = options.resample ? period_start(rows.bars.time[row], *options.resample) : rows.bars.time[row];
    return at >= options.from.value_or(at) && at <= options.to.value_or(at);
  });
  if (rows.size() == 0) {
    throw InputError(fmt::format("no bar lies between data.from ({}) and data.to ({}): the file runs from {} to {}",
                                 options.from ? format_time(*options.from) : "unset",
                                 options.to ? format_time(*options.to) : "unset", format_time(read.first_time),
                                 format_time(read.last_time)));
  }
}

/// `source` gives pieces of piece_bytes, then the rest. `size` is 0 when it is unknown.
BarFile read_source(const ByteSource& source, std::uintmax_t size, const ReadOptions& options) {
  check_file_size(size);
  const std::string start(source());
  const Layout layout = detect_layout(start, start.size() < piece_bytes, options);
  BarFile file{.format = layout.format, .warnings = layout.warnings};

  Findings findings;
  LineReader lines(start, source, layout.format.encoding);
  const std::size_t expected_rows = std::min<std::uintmax_t>(size / layout.line_bytes * 5 / 4, max_bar_rows / 4);
  Rows rows = order_by_time(parse_rows(lines, layout, options, expected_rows, findings), layout, options, file.format,
                            findings);
  Bars& bars = rows.bars;
  file.read = {rows.size(), bars.time.front(), bars.time.back(), bars.open.front(), bars.close.back()};

  keep_date_range(rows, options, file.read);
  clean(rows, findings);
  bars.point = detect_point(bars, layout, file.warnings);
  adjust_prices(rows);
  inspect_rows(rows, findings);
  findings.report(options.strict, file);

  file.bars = options.resample ? resample(bars, *options.resample, file.warnings) : std::move(bars);
  check_spread(file.bars, file.warnings);
  check_for_leaks(file.bars, file.warnings);
  return file;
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
