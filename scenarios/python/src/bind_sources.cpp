#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <memory>

#include "barq/env/table.hpp"
#include "bindings.hpp"
#include "study/plan/dataset.hpp"

namespace barq::python {
namespace {

using scenarios::Sources;

/// A DataFrame's rows, copied so that they can be read without the GIL.
struct Frame {
  std::string symbol;
  env::Table table;
  std::map<std::string, std::string> columns;  ///< Replaces data.columns.
};

/// A file's row without a price is dropped. In a DataFrame it is more often a slip in a join, so it is refused.
void require_prices(const Frame& frame, const env::FileFormat& format) {
  for (const auto& [role, name] : format.columns) {
    if (role != "open" && role != "high" && role != "low" && role != "close") continue;
    for (const env::Column& column : frame.table.columns) {
      if (column.name != name) continue;
      const auto bad = std::ranges::find_if(column.values, [](double price) { return !std::isfinite(price); });
      if (bad == column.values.end()) continue;
      const auto row = static_cast<std::size_t>(bad - column.values.begin());
      throw InputError(fmt::format("{}: the column '{}' is {} in row {} (iloc {}), at {}. Drop such rows first.",
                                   frame.symbol, name, std::isnan(*bad) ? "NaN" : "infinite", row + 1, row,
                                   env::format_time(frame.table.time[row])));
    }
  }
}

env::BarFile read_frame(const Frame& frame, env::ReadOptions options) {
  options.columns = frame.columns;
  env::BarFile file = env::clean_bars(frame.table, options, frame.symbol);
  require_prices(frame, file.format);
  return file;
}

void add_table(Sources& sources, const std::string& symbol, const nb::dict& table) {
  const auto frame = std::make_shared<Frame>(
      Frame{symbol,
            {from_array<env::Time>(table["time"]), from_array<std::int32_t>(table["utc_offset"])},
            nb::cast<std::map<std::string, std::string>>(table["roles"])});
  for (const nb::handle column : table["columns"]) {
    frame->table.columns.push_back({nb::cast<std::string>(column[0]), from_array<double>(column[1])});
  }
  sources.bars.push_back({symbol, [frame](const env::ReadOptions& options) { return read_frame(*frame, options); }});
}

void add_file(Sources& sources, const std::string& symbol, const std::filesystem::path& path) {
  sources.bars.push_back({symbol, [path](const env::ReadOptions& options) { return env::read_bars(path, options); }});
}

/// Cleans and prepares bars as a file's. Of data.columns, only "none" applies.
env::BarFile prepare_bars(const env::Bars& bars, env::ReadOptions options, const std::string& symbol) {
  std::vector<double> adjusted = bars.adjustment;
  for (std::size_t bar = 0; bar < adjusted.size(); ++bar) adjusted[bar] *= bars.close[bar];
  const std::map<std::string, const std::vector<double>*> by_role{
      {"open", &bars.open},     {"high", &bars.high},     {"low", &bars.low},           {"close", &bars.close},
      {"volume", &bars.volume}, {"spread", &bars.spread}, {"adjusted_close", &adjusted}};
  env::Table table{.time = bars.time, .columns = bars.extra};
  auto asked = std::exchange(options.columns, {});
  for (const auto& [role, values] : by_role) {
    const bool kept = !values->empty() && asked[role] != "none";
    options.columns[role] = kept ? role : "none";
    if (kept && bars.find(role) == nullptr) table.columns.push_back({role, *values});
  }
  // The reader has put them on a clock already.
  if (!bars.clock.zone.empty()) options.time_zone = options.to_time_zone = bars.clock.zone;
  env::BarFile file = env::clean_bars(table, options, symbol);
  if (bars.point > 0) file.bars.point = bars.point;
  if (!bars.clock.zone.empty()) file.bars.clock.shifted = bars.clock.shifted;
  file.bars.dropped = bars.dropped;
  file.bars.dropped_low = bars.dropped_low;
  return file;
}

void add_bars(Sources& sources, const std::string& symbol, const nb::dict& columns, bool prepare) {
  const auto bars = std::make_shared<const env::Bars>(from_columns(columns));
  env::validate(*bars);
  sources.bars.push_back({symbol, [=](const env::ReadOptions& options) {
                            return prepare ? prepare_bars(*bars, options, symbol) : env::BarFile{.bars = *bars};
                          }});
}

/// `separator` may be any character, where a scenario names only the usual ones.
nb::tuple read_source(const Sources& sources, const scenarios::Scenario& scenario, const std::string& separator) {
  env::ReadOptions options = scenario.read_options();
  if (!separator.empty()) options.separator = separator.front();
  env::BarFile file = [&] {
    const nb::gil_scoped_release unlocked;
    return sources.bars.at(0).read(options);
  }();
  return nb::make_tuple(to_columns(std::move(file.bars)), to_pairs(file.warnings));
}

}  // namespace

void bind_sources(nb::module_& module) {
  nb::class_<Sources>(module, "Sources")
      .def(nb::init<>())
      .def("add_table", add_table)
      .def("add_file", add_file)
      .def("add_bars", add_bars)
      .def("read", read_source);
}

}  // namespace barq::python
