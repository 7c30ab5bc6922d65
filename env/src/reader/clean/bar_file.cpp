#include "reader/clean/bar_file.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "reader/clean/adjustment.hpp"
#include "reader/clean/cleaning.hpp"
#include "reader/clean/inspection.hpp"
#include "reader/clean/ordering.hpp"
#include "reader/clean/periods.hpp"
#include "reader/clean/resample.hpp"
#include "reader/clean/symbols.hpp"
#include "reader/text.hpp"
#include "verdict/leaks.hpp"

namespace barq::env::reader {
namespace {

void check_some_rows_read(const ParsedRows& parsed, const ReadOptions& options) {
  Findings findings = parsed.findings;
  if (findings.count(Fault::unreadable_row) > parsed.rows.size()) {
    throw InputError(
        fmt::format("most rows are not bars: {}. Correct them, or set data.separator, data.decimal, data.time_format "
                    "or data.columns",
                    findings.describe(Fault::unreadable_row)));
  }
  if (parsed.rows.size() > 0) return;
  for (const auto& [line, id] : parsed.null_rows) findings.add(Fault::null_row, line);
  throw InputError(fmt::format("found no bars, only {}. Check data.columns{}", findings.describe(Fault::null_row),
                               options.adjusted ? " and data.adjusted" : ""));
}

void keep_date_range(Rows& rows, const ReadOptions& options, const std::optional<Periods>& periods) {
  if (!options.from && !options.to) return;
  const auto on_clock = [&](std::optional<Time> bound, std::optional<int> offset, std::string_view key) {
    return bound ? std::optional(to_clock({*bound, offset}, rows.bars.clock, key)) : std::nullopt;
  };
  const auto from = on_clock(options.from, options.from_offset, "data.from");
  const auto to = on_clock(options.to, options.to_offset, "data.to");
  const Time first = rows.bars.time.front();
  const Time last = rows.bars.time.back();
  rows.keep_if([&](std::size_t row) {
    const Time at = periods ? periods->start(rows.bars.time[row]) : rows.bars.time[row];
    return at >= from.value_or(at) && at <= to.value_or(at);
  });
  if (rows.size() == 0) {
    throw NoBarsInRange(fmt::format("no bar lies between data.from ({}) and data.to ({}): the file runs from {} to {}",
                                    from ? format_time(*from) : "unset", to ? format_time(*to) : "unset",
                                    format_time(first), format_time(last)));
  }
}

void drop_false_spread(Bars& bars, const ReadOptions& options, BarFile& file) {
  if (options.columns.contains("spread") || !is_range_not_spread(bars)) return;
  bars.spread.clear();
  forget_role(file.format, spread);
  file.warnings.push_back({"range_as_spread",
                           "the spread column only repeats each bar's range or body, so it is not taken as a cost. "
                           "To use it all the same, name it in data.columns.spread"});
}

BarFile make_bar_file(ParsedRows parsed, const ReadOptions& options) {
  order_by_time(parsed, options);
  BarFile file{.format = std::move(parsed.format), .warnings = std::move(parsed.warnings)};
  Rows& rows = parsed.rows;
  Findings& findings = parsed.findings;
  Bars& bars = rows.bars;
  file.read = {rows.size(), bars.time.front(), bars.time.back(), bars.open.front(), bars.close.back()};
  std::optional<Periods> periods;
  if (options.resample) periods.emplace(*options.resample, options.resample_offset);

  keep_date_range(rows, options, periods);
  drop_impossible_prices(rows, options.adjusted, findings);
  if (parsed.ticks && periods) {
    bars.point = detect_point(bars, parsed.padded_decimals, file.warnings);
    join_ticks(rows, *periods, file.warnings);
    periods.reset();
  } else {
    drop_false_spread(bars, options, file);
  }
  clean(rows, findings);
  if (!parsed.ticks) bars.point = detect_point(bars, parsed.padded_decimals, file.warnings);
  if (options.adjusted && !rows.adjusted_close.empty()) {
    adjust_prices(rows);
  } else if (!note_adjustment(rows)) {
    forget_role(file.format, adjusted_close);
  }
  inspect_rows(rows, findings);
  if (!periods) find_stray_last_row(rows, findings);
  findings.report(options.strict, file);
  check_open_and_close(bars, file.warnings);

  file.bars = periods ? resample(bars, *periods, file.warnings) : std::move(bars);
  check_one_period(file.bars, file.warnings);
  check_calendar(file.bars, file.warnings);
  check_spread(file.bars, file.warnings);
  check_for_leaks(file.bars, file.warnings);
  return file;
}

}  // namespace

std::vector<SymbolFile> make_symbol_files(ParsedRows parsed, const ReadOptions& options, const std::string& name) {
  check_some_rows_read(parsed, options);
  settle_dates(parsed, options);
  std::vector<SymbolRows> parts = split_by_symbol(std::move(parsed));
  std::vector<SymbolFile> files;
  if (parts.size() == 1) {
    files.push_back({name, make_bar_file(std::move(parts.front().parsed), options)});
    return files;
  }
  std::vector<Warning> left_out;
  for (SymbolRows& part : parts) {
    try {
      files.push_back({part.symbol, make_bar_file(std::move(part.parsed), options)});
    } catch (const NoBarsInRange& error) {
      left_out.push_back({"symbol_left_out", fmt::format("{}: {}", printable(part.symbol), error.what())});
    } catch (const InputError& error) {
      throw InputError(fmt::format("{}: {}", printable(part.symbol), error.what()));
    }
  }
  if (files.empty()) throw NoBarsInRange(left_out.front().message);
  std::sort(files.begin(), files.end(), [](const SymbolFile& a, const SymbolFile& b) { return a.symbol < b.symbol; });
  std::vector<Warning>& warnings = files.front().file.warnings;
  warnings.insert(warnings.end(), left_out.begin(), left_out.end());
  return files;
}

}  // namespace barq::env::reader
