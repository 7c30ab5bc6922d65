#include "features/series.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>
#include <string>

#include "barq/env/indicators.hpp"
#include "barq/kernels/error.hpp"

namespace barq::env::series {
namespace {

constexpr double wilder_decay = 1 - 1.0 / indicator_period;

constexpr double ema_decay(int period) { return 1 - 2.0 / (period + 1); }

template <class T>
std::span<const T> stretch(const std::vector<T>& column, Range range) {
  return column.empty() ? std::span<const T>{} : std::span<const T>(column.data() + range.begin, range.size());
}

double sine_at(std::size_t phase) {
  static const Series sines = generate(whole_turn, [](std::size_t minute) {
    return std::sin(2 * std::numbers::pi * static_cast<double>(minute) / whole_turn);
  });
  return sines[phase % whole_turn];
}

std::size_t minute_of_day(Time time) { return static_cast<std::size_t>(second_of_day(time) / 60); }

}  // namespace

Prices::Prices(const Bars& bars, Range range)
    : time(stretch(bars.time, range)),
      open(stretch(bars.open, range)),
      high(stretch(bars.high, range)),
      low(stretch(bars.low, range)),
      close(stretch(bars.close, range)),
      volume(stretch(bars.volume, range)) {}

Series trailing_mean(std::span<const double> values, std::size_t length, double decay) {
  if (!std::has_single_bit(length)) {
    throw Error("a trailing mean cannot span " + std::to_string(length) + " bars: give it a power of two");
  }
  // A sum over 2n bars is the sum over n, plus decay^n times that sum n bars earlier: log2(length) passes.
  Series sums(values.begin(), values.end());
  Series doubled(sums.size());
  double factor = decay;
  for (std::size_t reach = 1; reach < std::min(length, sums.size()); reach *= 2) {
    std::copy_n(sums.begin(), reach, doubled.begin());
    for (std::size_t bar = reach; bar < sums.size(); ++bar) doubled[bar] = sums[bar] + factor * sums[bar - reach];
    sums.swap(doubled);
    factor *= factor;
  }
  double weight = 0;
  std::size_t bar = 0;
  for (; bar < std::min(length, sums.size()); ++bar) {
    weight = 1 + decay * weight;
    sums[bar] /= weight;
  }
  for (; bar < sums.size(); ++bar) sums[bar] /= weight;
  return sums;
}

Series day_wave(const Prices& prices, std::size_t cycles, std::size_t phase) {
  return generate(prices.size(),
                  [&](std::size_t bar) { return sine_at(7 * cycles * minute_of_day(prices.time[bar]) + phase); });
}

Series week_wave(const Prices& prices, std::size_t phase) {
  return generate(prices.size(), [&](std::size_t bar) {
    const Time time = prices.time[bar];
    return sine_at(static_cast<std::size_t>(weekday(time)) * 1440 + minute_of_day(time) + phase);
  });
}

Series true_range(const Prices& prices) {
  return generate(prices.size(), [&](std::size_t bar) {
    const double previous = prices.previous_close(bar);
    return std::max(prices.high[bar], previous) - std::min(prices.low[bar], previous);
  });
}

Series atr(const Prices& prices) { return trailing_mean(true_range(prices), smoothing_bars, wilder_decay); }

Series rsi(const Prices& prices) {
  const auto mean_move = [&](double direction) {
    const Series moves = generate(prices.size(), [&](std::size_t bar) {
      const double move = direction * (prices.close[bar] - prices.previous_close(bar));
      return (move + std::abs(move)) / 2;
    });
    return trailing_mean(moves, smoothing_bars, wilder_decay);
  };
  const Series gain = mean_move(1);
  const Series loss = mean_move(-1);
  return generate(prices.size(), [&](std::size_t bar) {
    const double total = gain[bar] + loss[bar];
    return total > 0 ? 100 * gain[bar] / total : 50;
  });
}

Series cci(const Prices& prices) {
  constexpr std::size_t period = indicator_period;
  const Series typical = generate(
      prices.size(), [&](std::size_t bar) { return (prices.high[bar] + prices.low[bar] + prices.close[bar]) / 3; });
  Series result(prices.size());
  for (std::size_t bar = period - 1; bar < prices.size(); ++bar) {
    double mean = 0;
    for (std::size_t age = 0; age < period; ++age) mean += typical[bar - age];
    mean /= period;
    double deviation = 0;
    for (std::size_t age = 0; age < period; ++age) deviation += std::abs(typical[bar - age] - mean);
    deviation /= period;
    // Equal prices leave a deviation of rounding errors.
    result[bar] = deviation > 1e-12 * mean ? (typical[bar] - mean) / (0.015 * deviation) : 0;
  }
  return result;
}

Macd macd(const Prices& prices) {
  Series line = trailing_mean(prices.close, smoothing_bars, ema_decay(12));
  const Series slow = trailing_mean(prices.close, smoothing_bars, ema_decay(26));
  for (std::size_t bar = 0; bar < line.size(); ++bar) line[bar] -= slow[bar];
  Series signal = trailing_mean(line, signal_bars, ema_decay(9));
  return {std::move(line), std::move(signal)};
}

}  // namespace barq::env::series

namespace barq::env {

static_assert(atr_warm_up == series::smoothing_bars);

std::vector<double> average_true_range(const Bars& bars) { return series::atr({bars, {0, bars.size()}}); }

}  // namespace barq::env
