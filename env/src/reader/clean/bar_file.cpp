#include "reader/clean/bar_file.hpp"

#include <fmt/format.h>

#include "reader/clean/cleaning.hpp"
#include "reader/clean/inspection.hpp"
#include "reader/clean/ordering.hpp"
#include "reader/clean/resample.hpp"
#include "verdict/leaks.hpp"

namespace barq::env::reader {
namespace {

void check_some_rows_read(const ParsedRows& parsed) {
  const Findings& findings = parsed.findings;
  if (findings.count(Fault::unreadable_row) > parsed.rows.size()) {
    throw InputError(
        fmt::format("most rows are not bars: {}. Correct them, or set data.separator, data.decimal, data.time_format "
                    "or data.columns",
                    findings.describe(Fault::unreadable_row)));
  }
  if (parsed.rows.size() == 0) {
    throw InputError(fmt::format("found no bars, only {}. Check data.columns", findings.describe(Fault::null_row)));
  }
}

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

}  // namespace

BarFile make_bar_file(ParsedRows parsed, const ReadOptions& options) {
  check_some_rows_read(parsed);
  order_by_time(parsed, options);
  BarFile file{.format = std::move(parsed.format), .warnings = std::move(parsed.warnings)};
  Rows& rows = parsed.rows;
  Findings& findings = parsed.findings;
  Bars& bars = rows.bars;
  file.read = {rows.size(), bars.time.front(), bars.time.back(), bars.open.front(), bars.close.back()};

  keep_date_range(rows, options, file.read);
  clean(rows, findings);
  bars.point = detect_point(bars, parsed.padded_decimals, file.warnings);
  adjust_prices(rows);
  inspect_rows(rows, findings);
  findings.report(options.strict, file);

  file.bars = options.resample ? resample(bars, *options.resample, file.warnings) : std::move(bars);
  check_spread(file.bars, file.warnings);
  check_for_leaks(file.bars, file.warnings);
  return file;
}

}  // namespace barq::env::reader
