#include "reader/clean/adjustment.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

#include "reader/clean/cleaning.hpp"

namespace barq::env::reader {
namespace {

/// The split, such as 5 or 3/2 or 1/10, that a step of the adjustment stands for. A dividend's step is none.
std::optional<double> split_ratio(double step) {
  const double size = std::max(step, 1 / step);
  for (int old_shares = 1; size > 1.2 && old_shares <= 4; ++old_shares) {
    const double ratio = std::round(size * old_shares) / old_shares;
    if (std::abs(ratio / size - 1) < 0.015) return step > 1 ? ratio : 1 / ratio;
  }
  return std::nullopt;
}

double median_volume(const std::vector<double>& volume, Range range) {
  std::vector<double> part(volume.data() + range.begin, volume.data() + range.end);
  const auto middle = part.begin() + std::ssize(part) / 2;
  std::nth_element(part.begin(), middle, part.end());
  return *middle;
}

/// Some sources adjust the volume though not the prices. So a split counts only where the volume steps with it.
void adjust_volume(Rows& rows) {
  constexpr std::size_t rows_compared = 20;
  Bars& bars = rows.bars;
  if (bars.volume.empty()) return;
  const std::vector<double> raw = bars.volume;
  const auto factor = [&](std::size_t row) { return rows.adjusted_close[row] / bars.close[row]; };
  double scale = 1;
  for (std::size_t row = rows.size() - 1; row > 0; --row) {
    if (const auto ratio = split_ratio(factor(row) / factor(row - 1))) {
      const double before = median_volume(raw, {row - std::min(row, rows_compared), row});
      const double after = median_volume(raw, {row, std::min(row + rows_compared, rows.size())});
      if (before > 0 && after > 0 && std::log(after / before) / std::log(*ratio) > 0.5) scale *= *ratio;
    }
    if (const double scaled = raw[row - 1] * scale; std::isfinite(scaled)) bars.volume[row - 1] = scaled;
  }
}

}  // namespace

void adjust_prices(Rows& rows) {
  adjust_volume(rows);
  Bars& bars = rows.bars;
  for (std::size_t row = 0; row < rows.size(); ++row) {
    const double factor = rows.adjusted_close[row] / bars.close[row];
    for (auto* column : {&bars.open, &bars.high, &bars.low, &bars.close, &bars.spread}) {
      if (!column->empty()) (*column)[row] *= factor;
    }
  }
}

bool note_adjustment(Rows& rows) {
  const std::vector<double>& adjusted = rows.adjusted_close;
  if (std::count_if(adjusted.begin(), adjusted.end(), is_possible_price) * 2 <= std::ssize(adjusted)) return false;
  Bars& bars = rows.bars;
  // A row without one takes the factor of the row before, and the first rows that of the first with one.
  auto source =
      static_cast<std::size_t>(std::find_if(adjusted.begin(), adjusted.end(), is_possible_price) - adjusted.begin());
  for (std::size_t row = 0; row < rows.size(); ++row) {
    if (is_possible_price(adjusted[row])) source = row;
    bars.adjustment.push_back(adjusted[source] / bars.close[source]);
  }
  return true;
}

}  // namespace barq::env::reader
