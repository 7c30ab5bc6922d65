#include <fmt/format.h>

#include <cmath>
#include <iterator>
#include <ostream>

#include "barq/env/reader.hpp"
#include "base/atomic_file.hpp"
#include "base/csv_text.hpp"

namespace barq::env {
namespace {

/// With the point's decimals, from which a reader learns the point, unless the price has more.
void append_price(std::string& line, double price, int decimals) {
  const double scale = std::pow(10.0, decimals);
  if (price * scale < 1e15 && std::rint(price * scale) / scale == price) {
    fmt::format_to(std::back_inserter(line), ",{:.{}f}", price, decimals);
  } else {
    fmt::format_to(std::back_inserter(line), ",{}", price);
  }
}

}  // namespace

void write_bars(std::ostream& out, const Bars& bars) {
  validate(bars);
  std::string line = "time,open,high,low,close";
  std::vector<const std::vector<double>*> others;
  const auto add = [&](const std::string& name, const std::vector<double>& values) {
    if (values.empty()) return;
    line += ',' + base::csv_text(name, ",;|\t\"");
    others.push_back(&values);
  };
  add("volume", bars.volume);
  add("spread", bars.spread);
  for (const Column& column : bars.extra) add(column.name, column.values);
  out << line << '\n';

  const int decimals =
      bars.point > 1e-15 && bars.point < 1 ? static_cast<int>(std::ceil(-std::log10(bars.point) - 1e-9)) : 0;
  for (std::size_t bar = 0; bar < bars.size(); ++bar) {
    line = format_time(bars.time[bar]);
    for (const double price : {bars.open[bar], bars.high[bar], bars.low[bar], bars.close[bar]})
      append_price(line, price, decimals);
    for (const auto* values : others) fmt::format_to(std::back_inserter(line), ",{}", (*values)[bar]);
    out << line << '\n';
  }
}

void write_bars(const std::filesystem::path& file, const Bars& bars) {
  base::write_atomically(file, [&](std::ostream& out) { write_bars(out, bars); });
}

}  // namespace barq::env
