#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "barq/env/bars.hpp"

/// Indicators over a stretch of bars. Each value is the same sequence of operations on a fixed number of bars,
/// wherever the stretch begins, so there are no running sums and no recursions.
namespace barq::env::series {

using Series = std::vector<double>;

inline constexpr int indicator_period = 14;
inline constexpr std::size_t smoothing_bars = 256;  ///< the weight that is cut off is below 1e-8
inline constexpr std::size_t signal_bars = 64;      ///< likewise below 1e-6

/// A stretch of the columns of Bars. `volume` may be empty.
struct Prices {
  Prices(const Bars& bars, Range range);

  std::size_t size() const { return close.size(); }
  double previous_close(std::size_t bar) const { return bar == 0 ? open[0] : close[bar - 1]; }

  std::span<const Time> time;
  std::span<const double> open, high, low, close, volume;
};

/// `value(bar)` for each bar.
template <class Value>
Series generate(std::size_t bars, Value value) {
  Series result(bars);
  for (std::size_t bar = 0; bar < bars; ++bar) result[bar] = value(bar);
  return result;
}

/// The mean of the last `length` values, with weight decay^age. Throws Error unless `length` is a power of two.
Series trailing_mean(std::span<const double> values, std::size_t length, double decay = 1);

/// A phase counts minutes of a week, which is one whole turn.
inline constexpr std::size_t whole_turn = 10080;
inline constexpr std::size_t quarter_turn = whole_turn / 4;

/// Sines of the bars' times, with `cycles` a day or with one a week.
Series day_wave(const Prices& prices, std::size_t cycles, std::size_t phase);
Series week_wave(const Prices& prices, std::size_t phase);

Series true_range(const Prices& prices);
Series atr(const Prices& prices);
Series rsi(const Prices& prices);
Series cci(const Prices& prices);

struct Macd {
  Series line;
  Series signal;
};
Macd macd(const Prices& prices);

}  // namespace barq::env::series
