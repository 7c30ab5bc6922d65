#include "features/forecast_columns.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <functional>

namespace barq::env {
namespace {

using series::Series;

/// The bars behind sigma and behind the usual volume.
std::size_t memory_bars(std::size_t horizon) { return std::min<std::size_t>(std::bit_floor(horizon), 128); }

/// Nearly x near 0 and never beyond 1.5, so that a few wild bars do not decide a fit.
double soft(double x) { return x / std::sqrt(1 + x * x / 2.25); }

double beyond(double x, double bound) { return x - std::clamp(x, -bound, bound); }

template <typename Function>
Series mapped(Series values, Function function) {
  for (double& value : values) value = function(value);
  return values;
}

/// The terms of forecast_notation().
struct ForecastTerms {
  ForecastTerms(const series::Prices& p, std::size_t memory) : prices(p) {
    const auto each = [&](auto value) { return series::generate(p.size(), value); };
    const Series step = each([&](std::size_t bar) { return std::log(p.close[bar] / p.previous_close(bar)); });
    const Series squares = series::trailing_mean(mapped(step, [](double x) { return x * x; }), memory, 0.98);
    sigma = mapped(squares, [](double square) { return std::max(std::sqrt(square), 1e-7); });
    move = each([&](std::size_t bar) { return step[bar] / sigma[bar]; });
    shadow = each([&](std::size_t bar) {
      const double lower_less_upper = p.open[bar] + p.close[bar] - p.high[bar] - p.low[bar];
      return std::clamp(lower_less_upper / p.close[bar] / sigma[bar], -4.0, 4.0);
    });
    long_shadow = mapped(shadow, [](double x) { return std::clamp(2 * beyond(x, 0.8), -1.0, 1.0); });
    width = each([&](std::size_t bar) { return (p.high[bar] - p.low[bar]) / p.close[bar]; });
    volume = p.volume.empty() ? Series(p.size()) : Series(p.volume.begin(), p.volume.end());
    usual_volume = series::trailing_mean(volume, memory);
  }

  const series::Prices& prices;
  Series sigma, move, shadow, long_shadow, width, volume, usual_volume;
};

struct ForecastColumn {
  FeatureInfo info;
  std::function<Series(const ForecastTerms&)> compute;
};

/// ln(0.05 + mean(values, bars) / usual)
Series log_ratio(const Series& values, std::size_t bars, const Series& usual) {
  const Series mean = series::trailing_mean(values, bars);
  return series::generate(mean.size(), [&](std::size_t bar) {
    return std::log(0.05 + std::max(usual[bar] > 0 ? mean[bar] / usual[bar] : 0, 0.0));
  });
}

void add_direction_columns(std::vector<ForecastColumn>& columns, std::size_t horizon) {
  struct Family {
    const char* name;
    Series ForecastTerms::*values;
    std::size_t longest;
    double gain;  ///< About 1 over the term's deviation.
  };
  constexpr std::array<Family, 3> families{{{"move", &ForecastTerms::move, max_horizon, 1},
                                            {"shadow", &ForecastTerms::shadow, 32, 1.4},
                                            {"long_shadow", &ForecastTerms::long_shadow, 16, 3}}};
  const std::size_t memory = memory_bars(horizon);
  for (const Family& family : families) {
    for (std::size_t bars = 1; bars <= std::min(family.longest, horizon); bars *= 2) {
      const double factor = family.gain * std::sqrt(static_cast<double>(bars));
      columns.push_back({{fmt::format("{}_{}", family.name, bars),
                          fmt::format("soft({} * sqrt({}) * mean({}, {}))", family.gain, bars, family.name, bars),
                          memory + bars - 1, FeatureRole::direction},
                         [=](const ForecastTerms& terms) {
                           return mapped(series::trailing_mean(terms.*family.values, bars),
                                         [&](double mean) { return soft(factor * mean); });
                         }});
    }
  }
  for (std::size_t bars = 1; bars <= std::min<std::size_t>(64, horizon); bars *= 4) {
    const double root = std::sqrt(static_cast<double>(bars));
    columns.push_back(
        {{fmt::format("large_move_{}", bars), fmt::format("soft(2 * beyond(sqrt({0}) * mean(move, {0}), 1))", bars),
          memory + bars - 1, FeatureRole::direction},
         [=](const ForecastTerms& terms) {
           return mapped(series::trailing_mean(terms.move, bars),
                         [&](double mean) { return soft(2 * beyond(root * mean, 1)); });
         }});
  }
  columns.push_back({{"opening_gap", "soft((open / close[1] - 1) / sigma)", memory, FeatureRole::direction},
                     [](const ForecastTerms& terms) {
                       const series::Prices& p = terms.prices;
                       return series::generate(p.size(), [&](std::size_t bar) {
                         return soft((p.open[bar] / p.previous_close(bar) - 1) / terms.sigma[bar]);
                       });
                     }});
}

void add_activity_columns(std::vector<ForecastColumn>& columns, std::size_t horizon) {
  const std::size_t memory = memory_bars(horizon);
  for (std::size_t bars = 1; bars <= std::min<std::size_t>(16, memory / 2); bars *= 2) {
    columns.push_back({{fmt::format("volume_{}", bars),
                        fmt::format("ln(0.05 + max(mean(volume, {}) / mean(volume, {}), 0))", bars, memory), memory - 1,
                        FeatureRole::context},
                       [=](const ForecastTerms& terms) { return log_ratio(terms.volume, bars, terms.usual_volume); }});
  }
  for (std::size_t bars = 1; bars <= std::min<std::size_t>(16, horizon); bars *= 4) {
    columns.push_back({{fmt::format("range_{}", bars), fmt::format("ln(0.05 + mean(width, {}) / sigma)", bars), memory,
                        FeatureRole::context},
                       [=](const ForecastTerms& terms) { return log_ratio(terms.width, bars, terms.sigma); }});
  }
  const std::size_t longest = std::bit_floor(horizon);
  columns.push_back(
      {{"calm", fmt::format("ln(0.05 + mean(sigma, {}) / sigma)", longest), memory + longest - 1, FeatureRole::context},
       [=](const ForecastTerms& terms) { return log_ratio(terms.sigma, longest, terms.sigma); }});
  columns.push_back({{"log_sigma", "ln(sigma)", memory, FeatureRole::volatility}, [](const ForecastTerms& terms) {
                       return mapped(terms.sigma, [](double sigma) { return std::log(sigma); });
                     }});
}

void add_clock_columns(std::vector<ForecastColumn>& columns) {
  // Nearly square waves, which turn every three hours between them. The half hour keeps a turn off an hourly bar.
  for (std::size_t shift = 30; shift < 720; shift += 180) {
    columns.push_back({{fmt::format("session_{}", shift / 180 + 1),
                        fmt::format("soft(3 * sin(2 * pi * (minute + {}) / 1440))", shift), 0, FeatureRole::context},
                       [=](const ForecastTerms& terms) {
                         return mapped(series::day_wave(terms.prices, 1, 7 * shift),
                                       [](double sine) { return soft(3 * sine); });
                       }});
  }
  for (const auto& [wave, turn] : {std::pair{"sin", std::size_t{0}}, std::pair{"cos", series::quarter_turn}}) {
    const std::size_t phase = turn;
    std::size_t cycles = 0;
    for (const FeatureRole role :
         {FeatureRole::day, FeatureRole::context, FeatureRole::harmonic, FeatureRole::harmonic}) {
      ++cycles;
      columns.push_back({{fmt::format("day_{}_{}", wave, cycles),
                          fmt::format("{}({} * pi * minute / 1440)", wave, 2 * cycles), 0, role},
                         [=](const ForecastTerms& terms) { return series::day_wave(terms.prices, cycles, phase); }});
    }
    columns.push_back({{fmt::format("week_{}_1", wave),
                        fmt::format("{}(2 * pi * (1440 * weekday + minute) / 10080)", wave), 0, FeatureRole::context},
                       [=](const ForecastTerms& terms) { return series::week_wave(terms.prices, phase); }});
  }
}

std::vector<ForecastColumn> forecast_columns(std::size_t horizon) {
  std::vector<ForecastColumn> columns;
  if (horizon == 0) return columns;
  add_direction_columns(columns, horizon);
  add_activity_columns(columns, horizon);
  add_clock_columns(columns);
  return columns;
}

}  // namespace

std::vector<FeatureInfo> describe_forecast_columns(std::size_t horizon) {
  std::vector<FeatureInfo> features;
  for (ForecastColumn& column : forecast_columns(horizon)) features.push_back(std::move(column.info));
  return features;
}

std::vector<Series> compute_forecast_columns(const series::Prices& prices, std::size_t horizon) {
  std::vector<Series> values;
  if (horizon == 0) return values;
  const ForecastTerms terms(prices, memory_bars(horizon));
  for (const ForecastColumn& column : forecast_columns(horizon)) values.push_back(column.compute(terms));
  return values;
}

std::string forecast_notation(std::size_t horizon) {
  if (horizon == 0) return {};
  return fmt::format(
      "soft(x) = x / sqrt(1 + x * x / 2.25)\n"
      "clamp(x, b) = max(min(x, b), -b)\n"
      "beyond(x, b) = x - clamp(x, b)\n"
      "step = ln(close / close[1])\n"
      "sigma = max(sqrt(smooth(step * step, 1/50, {})), 1e-7)\n"
      "move = step / sigma\n"
      "shadow = clamp((open + close - high - low) / close / sigma, 4)\n"
      "long_shadow = clamp(2 * beyond(shadow, 0.8), 1)\n"
      "width = (high - low) / close\n",
      memory_bars(horizon));
}

}  // namespace barq::env
