#include "verdict/leaks.hpp"

#include <fmt/format.h>

#include <cmath>

#include "reader/text.hpp"

namespace barq::env {
namespace {

/// The correlation of `signal(bar)` with the direction of the move from that bar's close to the next.
template <class Signal>
double correlation_with_next_move(const Bars& bars, Signal signal, double& count) {
  double origin = 0;
  double sum_x = 0, sum_y = 0, sum_xx = 0, sum_yy = 0, sum_xy = 0;
  count = 0;
  for (std::size_t bar = 1; bar + 1 < bars.size(); ++bar) {
    const double value = signal(bar);
    if (!std::isfinite(value) || bars.close[bar + 1] == bars.close[bar]) continue;
    if (count == 0) origin = value;
    const double x = value - origin;
    const double y = bars.close[bar + 1] > bars.close[bar] ? 1 : -1;
    count += 1;
    sum_x += x;
    sum_y += y;
    sum_xx += x * x;
    sum_yy += y * y;
    sum_xy += x * y;
  }
  const double spreads = (count * sum_xx - sum_x * sum_x) * (count * sum_yy - sum_y * sum_y);
  return spreads > 0 ? (count * sum_xy - sum_x * sum_y) / std::sqrt(spreads) : 0;
}

}  // namespace

void check_for_leaks(const Bars& bars, std::vector<Warning>& warnings) {
  for (const Column& column : bars.extra) {
    const std::vector<double>& values = column.values;
    const auto leaks = [&](std::string_view what, auto signal) {
      double count = 0;
      const double correlation = correlation_with_next_move(bars, signal, count);
      if (!(std::abs(correlation) > 0.2 && std::abs(correlation) * std::sqrt(count) > 5)) return false;
      warnings.push_back(
          {"suspect_leak", fmt::format("{} the column '{}' has a correlation of {:.2f} with the next bar's "
                                       "direction, so it probably leaks the future. Check how it was made, "
                                       "or remove it from features.extra",
                                       what, reader::printable(column.name), correlation)});
      return true;
    };
    if (leaks("the value of", [&](std::size_t bar) { return values[bar]; })) continue;
    if (leaks("the change in", [&](std::size_t bar) { return values[bar] - values[bar - 1]; })) continue;
    leaks("the distance from the close to", [&](std::size_t bar) { return values[bar] / bars.close[bar] - 1; });
  }
}

}  // namespace barq::env
