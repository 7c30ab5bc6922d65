#include "reader/clean/decimal_points.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>

namespace barq::env::reader {
namespace {

bool has_decimals(double price) { return price != std::floor(price); }

/// `price` with its point put back, if it is a whole number that is a power of ten too large for `reference`.
std::optional<double> with_decimal_point(double price, double reference, int fewest_decimals) {
  if (has_decimals(price)) return std::nullopt;
  const auto decimals = static_cast<int>(std::lround(std::log10(price / reference)));
  if (decimals < fewest_decimals || decimals > 8) return std::nullopt;
  const double mended = price / std::pow(10.0, decimals);
  const double tolerance = decimals == 1 ? 0.05 : 0.25;
  return std::abs(mended / reference - 1) <= tolerance ? std::optional(mended) : std::nullopt;
}

/// The median of the three closes before `row`, so that one bad close does not make the next row look wrong.
double level_before(const Bars& bars, std::size_t row) {
  if (row < 3) return bars.close[row - 1];
  const auto [low, high] = std::minmax(bars.close[row - 3], bars.close[row - 2]);
  return std::clamp(bars.close[row - 1], low, high);
}

/// Whether prices with decimals soon return to `level`. If not, the rows from `row` on are the true ones.
bool returns_to(const Bars& bars, std::size_t row, double level) {
  constexpr std::size_t longest_run = 100;
  for (std::size_t next = row + 1; next < std::min(bars.size(), row + longest_run); ++next) {
    const double least = std::min({bars.open[next], bars.high[next], bars.low[next], bars.close[next]});
    if (least <= 2 * level && has_decimals(least)) return true;
  }
  return row + 2 >= bars.size() && has_decimals(level);
}

}  // namespace

void restore_decimal_points(Rows& rows, Findings& findings) {
  Bars& bars = rows.bars;
  for (std::size_t row = 0; row < rows.size(); ++row) {
    const std::array prices{&bars.open[row], &bars.high[row], &bars.low[row], &bars.close[row]};
    const auto [least, most] = std::minmax({*prices[0], *prices[1], *prices[2], *prices[3]});
    const double level = row == 0 ? least : level_before(bars, row);
    if (most < 5 * level || (row == 0 && !has_decimals(least))) continue;
    // With all four prices off, a factor below 1,000 may be a reverse split.
    const bool all_off = least > 2 * level;
    if (all_off && !returns_to(bars, row, level)) continue;
    bool mended = false;
    for (double* price : prices) {
      const auto restored = with_decimal_point(*price, all_off ? level : least, all_off ? 3 : 1);
      if (!restored) continue;
      if (!mended)
        findings.add(Fault::lost_decimal_point, rows.line[row],
                     [&] { return fmt::format("{} for {}", *price, *restored); });
      mended = true;
      *price = *restored;
    }
  }
}

}  // namespace barq::env::reader
