#include <algorithm>
#include <cmath>

#include "verdict/parts.hpp"

// Bars are bid prices, and the bid sinks while spreads widen at the daily rollover. Buying then looks profitable, as a
// file records only each bar's lowest spread. A file's time zone is unknown, so every hour is searched.
namespace barq::env {
namespace {

constexpr int day_hours = 24;

struct HourSums {
  double count = 0;
  double sum = 0;
  double squares = 0;

  void add(double value) { add({1, value, value * value}, 1); }
  void add(const HourSums& other, double sign) {
    count += sign * other.count;
    sum += sign * other.sum;
    squares += sign * other.squares;
  }
  double mean() const { return count > 0 ? sum / count : 0; }
  double variance_of_mean() const { return count > 0 ? std::max(squares - sum * mean(), 0.0) / (count * count) : 0; }
  double standard_errors() const { return sum == 0 ? 0 : mean() / std::sqrt(variance_of_mean()); }
};

using DayProfile = std::array<HourSums, day_hours>;

DayProfile profile_by_hour(const Bars& bars, std::size_t first_bar, std::span<const double> values) {
  DayProfile hours{};
  for (std::size_t row = 0; row < values.size(); ++row) {
    hours.at(second_of_day(bars.time[first_bar + row]) / 3600).add(values[row]);
  }
  return hours;
}

struct HourWindow {
  int first = 0;
  int length = 0;
  HourSums sums;
};

/// The most profitable run of hours that holds about a sixth of the bars: four hours of a 24-hour market.
std::optional<HourWindow> best_hours(const DayProfile& hours, double bar_count) {
  std::optional<HourWindow> best;
  for (int first = 0; first < day_hours; ++first) {
    if (hours.at(first).count == 0) continue;
    HourWindow window{.first = first};
    while (window.sums.count < 0.14 * bar_count) window.sums.add(hours.at((first + window.length++) % day_hours), 1);
    if (window.sums.count <= 0.3 * bar_count && (!best || window.sums.sum > best->sums.sum)) best = window;
  }
  return best;
}

/// Whether the window meets an hour whose mean spread is half as wide again as the median hour's. Some files record no
/// widening at the rollover, so narrow spreads clear no hour of suspicion.
bool near_wide_spreads(const Bars& bars, const HourWindow& window) {
  const DayProfile spreads = profile_by_hour(bars, 0, bars.spread);
  std::vector<double> means;
  for (const HourSums& hour : spreads) {
    if (hour.count > 0) means.push_back(hour.mean());
  }
  if (means.empty()) return false;
  std::sort(means.begin(), means.end());
  const double wide = 1.5 * means[means.size() / 2];

  // Summer time moves the rollover by an hour.
  for (int offset = -1; offset <= window.length; ++offset) {
    if (spreads.at((window.first + offset + day_hours) % day_hours).mean() > wide) return true;
  }
  return false;
}

}  // namespace

std::optional<Concentration> find_concentration(const Bars& bars, std::size_t first_bar, std::span<const double> gains,
                                                bool significant) {
  const DayProfile hours = profile_by_hour(bars, first_bar, gains);
  HourSums all;
  for (const HourSums& hour : hours) all.add(hour, 1);
  if (all.sum <= 0) return std::nullopt;
  const std::optional<HourWindow> window = best_hours(hours, all.count);
  if (!window) return std::nullopt;

  const HourSums& inside = window->sums;
  HourSums outside = all;
  outside.add(inside, -1);
  const double share = inside.sum / all.sum;
  const double contrast =
      (inside.mean() - outside.mean()) / std::sqrt(inside.variance_of_mean() + outside.variance_of_mean());
  const bool carries_the_rest = contrast > 3 && outside.standard_errors() < 2.33;
  if (share <= 0.5 && !carries_the_rest) return std::nullopt;

  // The best of 24 windows must stand out further than the one window that was suspected beforehand.
  if (!significant && inside.standard_errors() < (near_wide_spreads(bars, *window) ? 1.65 : 2.75)) return std::nullopt;
  return Concentration{window->first, (window->first + window->length) % day_hours, share};
}

}  // namespace barq::env
