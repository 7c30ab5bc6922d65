#include "verdict/leaks.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <span>

#include "barq/env/performance.hpp"
#include "reader/text.hpp"
#include "verdict/ranks.hpp"

// A column is read where its value changes, so one that repeats a longer bar's figure counts once for each block.
namespace barq::env {
namespace {

constexpr std::size_t furthest_leak = 128;  // bars
constexpr std::size_t most_readings = 4096;

constexpr std::array<std::string_view, 4> reading_names{"the value of", "the change in", "the change in the change in",
                                                        "the distance from the close to"};

struct Reading {
  std::size_t bar = 0;
  std::array<double, reading_names.size()> values{};
};

std::vector<Reading> readings_of(const Bars& bars, const Column& column, Range range) {
  std::vector<Reading> readings;
  for (std::size_t bar = range.begin; bar < range.end; ++bar) {
    const double value = column.values[bar];
    if (!std::isfinite(value)) continue;
    const Reading last = readings.empty() ? Reading{bar, {value}} : readings.back();
    if (value == last.values[0] && last.bar != bar && std::isfinite(column.values[bar - 1])) continue;
    const double change = value - last.values[0];
    const Reading next{bar, {value, change, change - last.values[1], value / bars.close[bar]}};
    if (std::isfinite(next.values[2])) readings.push_back(next);
  }
  return readings;
}

/// Readings at least `gap` bars apart, each with `ahead` bars after it, spread over the whole range.
std::vector<Reading> sample_of(std::span<const Reading> readings, std::size_t gap, std::size_t ahead, Range range) {
  std::vector<Reading> sample;
  const std::size_t count = std::min(readings.size(), most_readings);
  for (std::size_t index = 0; index < count; ++index) {
    const Reading& reading = readings[index * readings.size() / count];
    if (reading.bar + ahead >= range.end) break;
    if (sample.empty() || reading.bar >= sample.back().bar + gap) sample.push_back(reading);
  }
  return sample;
}

template <class Value>
std::vector<double> ranks_of(std::span<const Reading> sample, const Value& value) {
  std::vector<double> values(sample.size());
  std::transform(sample.begin(), sample.end(), values.begin(), value);
  return unit_ranks(values);
}

/// The direction of each reading's move `later` bars on, scaled as unit_ranks() are.
std::vector<double> unit_directions(const Bars& bars, std::span<const Reading> sample, std::size_t later) {
  std::vector<double> directions;
  directions.reserve(sample.size());
  double sum = 0;
  for (const Reading& reading : sample) {
    const double move = bars.close[reading.bar + later] - bars.close[reading.bar + later - 1];
    sum += directions.emplace_back((move > 0 ? 1 : 0) - (move < 0 ? 1 : 0));
  }
  double squares = 0;
  for (double& value : directions) {
    value -= sum / static_cast<double>(sample.size());
    squares += value * value;
  }
  const double length = std::max(std::sqrt(squares), 1.0);
  for (double& value : directions) value /= length;
  return directions;
}

struct Leak {
  std::string_view reading;
  double correlation = 0;
};

/// A sample's readings, to be held against later moves.
class RankedSample {
 public:
  explicit RankedSample(std::span<const Reading> sample) {
    for (std::size_t kind = 0; kind < ranks_.size(); ++kind) {
      ranks_.at(kind) = ranks_of(sample, [&](const Reading& reading) { return reading.values.at(kind); });
    }
  }

  /// The first reading whose correlation with `moves` is beyond both `limit` and chance.
  std::optional<Leak> foretelling(std::span<const double> moves, double limit) const {
    constexpr double standard_errors = 5;
    if (moves.size() < 12) return std::nullopt;
    const double chance = std::tanh(standard_errors * std::sqrt(1.06 / static_cast<double>(moves.size() - 3)));
    for (std::size_t kind = 0; kind < ranks_.size(); ++kind) {
      const double correlation = std::inner_product(moves.begin(), moves.end(), ranks_.at(kind).begin(), 0.0);
      if (std::abs(correlation) > std::max(limit, chance)) return Leak{reading_names.at(kind), correlation};
    }
    return std::nullopt;
  }

 private:
  std::array<std::vector<double>, reading_names.size()> ranks_;
};

/// Doubling lengths, and the rest of a block of the usual length. A block's own length will not do: that of a trailing
/// signal depends on the very prices that follow.
std::vector<std::size_t> leak_horizons(std::span<const Reading> readings) {
  std::vector<std::size_t> lengths;
  for (std::size_t index = 1; index < readings.size(); ++index) {
    lengths.push_back(readings[index].bar - readings[index - 1].bar);
  }
  const auto middle = lengths.begin() + static_cast<std::ptrdiff_t>(lengths.size() / 2);
  std::nth_element(lengths.begin(), middle, lengths.end());
  std::vector<std::size_t> horizons;
  if (*middle > 2) horizons.push_back(*middle - 1);
  for (std::size_t horizon = 2; horizon <= 2 * furthest_leak; horizon *= 2) horizons.push_back(horizon);
  return horizons;
}

Warning leak_warning(const Column& column, const Leak& leak, const std::string& move) {
  return {"suspect_leak",
          fmt::format("{} the column '{}' has a correlation of {:.2f} with {}, so it probably leaks the future. Check "
                      "how it was made, or remove it from features.extra",
                      leak.reading, reader::printable(column.name), leak.correlation, move)};
}

}  // namespace

std::optional<Warning> find_leak(const Bars& bars, const Column& column, Range range) {
  const std::vector<Reading> readings = readings_of(bars, column, range);
  if (readings.size() < 2) return std::nullopt;
  // An honest forecast has more to say of a longer time: about this much at an annual Sharpe ratio of 5.
  const double year = bars_per_year(bars, range);
  const auto limit = [&](std::size_t horizon, double least) {
    return std::clamp(5 * std::sqrt(static_cast<double>(horizon) / year), least, 0.65);
  };

  const std::size_t furthest = std::clamp<std::size_t>(range.size() / 8, 1, furthest_leak);
  const std::vector<Reading> dense = sample_of(readings, 1, furthest, range);
  const RankedSample ranked(dense);
  for (std::size_t later = 1; later <= furthest; ++later) {
    if (const auto leak = ranked.foretelling(unit_directions(bars, dense, later), limit(1, 0.2))) {
      return leak_warning(column, *leak,
                          later == 1 ? "the next bar's direction" : fmt::format("the direction {} bars later", later));
    }
  }

  for (const std::size_t horizon : leak_horizons(readings)) {
    const std::vector<Reading> apart = sample_of(readings, horizon, horizon, range);
    const std::vector<double> moves = ranks_of(
        apart, [&](const Reading& reading) { return bars.close[reading.bar + horizon] / bars.close[reading.bar]; });
    if (const auto leak = RankedSample(apart).foretelling(moves, limit(horizon, 0.4))) {
      return leak_warning(column, *leak, fmt::format("the move over the next {} bars", horizon));
    }
  }
  return std::nullopt;
}

void check_for_leaks(const Bars& bars, std::vector<Warning>& warnings) {
  for (const Column& column : bars.extra) {
    if (auto warning = find_leak(bars, column, {0, bars.size()})) warnings.push_back(std::move(*warning));
  }
}

}  // namespace barq::env
