#include "features/groups.hpp"

#include <algorithm>
#include <cmath>

namespace barq::env {
namespace {

using series::Series;

constexpr std::size_t volume_mean_bars = 16;

std::vector<Series> candle_features(const series::Prices& p) {
  const auto each = [&](auto value) { return series::generate(p.size(), value); };
  return {each([&](std::size_t bar) { return p.close[bar] - p.open[bar]; }),
          each([&](std::size_t bar) { return p.open[bar] - p.previous_close(bar); }),
          each([&](std::size_t bar) { return p.high[bar] - std::max(p.open[bar], p.close[bar]); }),
          each([&](std::size_t bar) { return std::min(p.open[bar], p.close[bar]) - p.low[bar]; }),
          each([&](std::size_t bar) { return p.high[bar] - p.low[bar]; })};
}

std::vector<Series> volume_features(const series::Prices& prices) {
  if (prices.volume.empty()) return {Series(prices.size())};
  const Series mean = series::trailing_mean(prices.volume, volume_mean_bars);
  return {series::generate(prices.size(), [&](std::size_t bar) {
    return mean[bar] > 0 ? std::log(1 + prices.volume[bar] / mean[bar]) : 0;
  })};
}

std::vector<Series> clock_features(const series::Prices& prices) {
  using series::quarter_turn;
  return {series::day_wave(prices, 1, 0), series::day_wave(prices, 1, quarter_turn), series::week_wave(prices, 0),
          series::week_wave(prices, quarter_turn)};
}

std::vector<Series> macd_features(const series::Prices& prices) {
  series::Macd macd = series::macd(prices);
  return {std::move(macd.line), std::move(macd.signal)};
}

template <Series (*indicator)(const series::Prices&)>
std::vector<Series> single_feature(const series::Prices& prices) {
  return {indicator(prices)};
}

}  // namespace

const std::vector<FeatureGroup>& all_feature_groups() {
  using series::smoothing_bars;
  static const std::vector<FeatureGroup> groups{
      {"candle",
       true,
       {{"body", "(close - open)"},
        {"gap", "(open - close[1])", 1},
        {"upper_shadow", "(high - max(open, close))"},
        {"lower_shadow", "(min(open, close) - low)"},
        {"range", "(high - low)"}},
       candle_features,
       FeatureRole::unused},
      {"volume",
       false,
       {{"volume", "ln(1 + volume / mean(volume, 16))", volume_mean_bars - 1}},
       volume_features,
       FeatureRole::unused},
      {"clock",
       false,
       {{"day_sin", "sin(2 * pi * minute / 1440)"},
        {"day_cos", "cos(2 * pi * minute / 1440)"},
        {"week_sin", "sin(2 * pi * (1440 * weekday + minute) / 10080)"},
        {"week_cos", "cos(2 * pi * (1440 * weekday + minute) / 10080)"}},
       clock_features,
       FeatureRole::unused},
      {"rsi",
       false,
       {{"rsi",
         "100 * smooth(max(close - close[1], 0), 1/14, 256) / smooth(abs(close - close[1]), 1/14, 256), or 50 when "
         "the divisor is 0",
         smoothing_bars}},
       single_feature<series::rsi>},
      {"cci",
       false,
       {{"cci", "(typical - mean(typical, 14)) / (0.015 * deviation(typical, 14))", series::indicator_period - 1}},
       single_feature<series::cci>},
      {"atr", true, {{"atr", "smooth(true_range, 1/14, 256)", smoothing_bars}}, single_feature<series::atr>},
      {"macd",
       true,
       {{"macd", "macd_line", smoothing_bars - 1},
        {"macd_signal", "smooth(macd_line, 2/10, 64)", smoothing_bars + series::signal_bars - 2}},
       macd_features}};
  return groups;
}

std::string feature_notation() {
  return "x[k] is x of the bar k bars earlier. Arithmetic is in double precision, rounded to float at the end.\n"
         "A quotient whose divisor is 0 is 0, unless the formula says otherwise.\n"
         "minute = whole minutes from midnight to the bar's time; weekday = 0 on Monday to 6 on Sunday\n"
         "mean(x, n) = sum(x[k]) / n, over k = 0 to n - 1\n"
         "deviation(x, n) = sum(abs(x[k] - mean(x, n))) / n, over k = 0 to n - 1\n"
         "smooth(x, a, n) = sum((1 - a)^k * x[k]) / sum((1 - a)^k), over k = 0 to n - 1\n"
         "true_range = max(high, close[1]) - min(low, close[1])\n"
         "typical = (high + low + close) / 3\n"
         "macd_line = smooth(close, 2/13, 256) - smooth(close, 2/27, 256)\n"
         "basis_point = close / 10000\n"
         "volatility = mean(true_range, 128)\n";
}

}  // namespace barq::env
