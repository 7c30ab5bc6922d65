#include "barq/env/features.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "barq/env/market.hpp"
#include "barq/kernels/error.hpp"
#include "features/forecast_columns.hpp"
#include "features/groups.hpp"

namespace barq::env {
namespace {

constexpr std::size_t volatility_mean_bars = 128;
constexpr std::size_t feature_block_bars = 4096;  // a block's series stay in the cache
constexpr double largest_feature = 1e30;

bool is_listed(const std::vector<std::string>& names, const std::string& name) {
  return std::find(names.begin(), names.end(), name) != names.end();
}

const FeatureGroup& feature_group(const std::string& name) {
  for (const FeatureGroup& group : all_feature_groups()) {
    if (group.name == name) return group;
  }
  throw InputError(
      fmt::format("features.set holds '{}': choose from {}, or name a column of the file in features.extra", name,
                  fmt::join(feature_groups(), ", ")));
}

void check_feature_settings(const FeatureSettings& settings) {
  if (settings.window < 1 || settings.window > max_window) {
    throw InputError(fmt::format("features.window is {}: choose from 1 to {}", settings.window, max_window));
  }
  if (settings.horizon > max_horizon) {
    throw InputError(fmt::format("the forecast's horizon is {}: choose from 0 to {}", settings.horizon, max_horizon));
  }
  if (settings.set.empty() && settings.extra.empty()) {
    throw InputError(fmt::format("features.set is empty: choose from {}", fmt::join(feature_groups(), ", ")));
  }
  for (const auto& [key, names] : {std::pair{"set", &settings.set}, std::pair{"extra", &settings.extra}}) {
    std::set<std::string> seen;
    for (const std::string& name : *names) {
      if (!seen.insert(name).second)
        throw InputError(fmt::format("features.{} names '{}' twice: remove one", key, name));
    }
  }
  for (const std::string& name : settings.volatility_scaled) {
    if (is_listed(settings.extra, name) || (is_listed(settings.set, name) && feature_group(name).price_distance))
      continue;
    throw InputError(fmt::format(
        "features.volatility_scaled holds '{}': it takes candle, atr or macd when they are in features.set, and the "
        "columns in features.extra",
        name));
  }
}

/// The features of the bars in `range`, one series each. The first warm-up's worth of values are incomplete.
std::vector<series::Series> feature_columns(const Bars& bars, Range range, const FeatureSettings& settings) {
  const series::Prices prices(bars, range);
  const series::Series basis_point =
      series::generate(prices.size(), [&](std::size_t bar) { return prices.close[bar] / 10000; });
  const series::Series volatility = settings.volatility_scaled.empty()
                                        ? series::Series{}
                                        : series::trailing_mean(series::true_range(prices), volatility_mean_bars);
  std::vector<series::Series> columns;
  const auto add = [&](series::Series values, const std::string& name, bool price_distance) {
    if (is_listed(settings.volatility_scaled, name)) {
      for (std::size_t bar = 0; bar < values.size(); ++bar) {
        values[bar] = volatility[bar] > 0 ? values[bar] / volatility[bar] : 0;
      }
    } else if (price_distance) {
      for (std::size_t bar = 0; bar < values.size(); ++bar) values[bar] /= basis_point[bar];
    }
    columns.push_back(std::move(values));
  };
  for (const std::string& name : settings.set) {
    const FeatureGroup& group = feature_group(name);
    for (series::Series& values : group.compute(prices)) add(std::move(values), name, group.price_distance);
  }
  for (const std::string& name : settings.extra) {
    const Column* column = bars.find(name);
    if (column == nullptr)
      throw InputError(fmt::format("features.extra names '{}', but the bars have no such column", name));
    add({column->values.data() + range.begin, column->values.data() + range.end}, name, false);
  }
  for (series::Series& values : compute_forecast_columns(prices, settings.horizon))
    columns.push_back(std::move(values));
  return columns;
}

}  // namespace

const std::vector<std::string>& feature_groups() {
  static const std::vector<std::string> names = [] {
    std::vector<std::string> result;
    for (const FeatureGroup& group : all_feature_groups()) result.push_back(group.name);
    return result;
  }();
  return names;
}

std::vector<FeatureInfo> describe_features(const FeatureSettings& settings) {
  check_feature_settings(settings);
  std::vector<FeatureInfo> result;
  const auto add = [&](FeatureInfo feature, const std::string& name, bool price_distance) {
    if (is_listed(settings.volatility_scaled, name)) {
      feature.formula += " / volatility";
      feature.warm_up = std::max(feature.warm_up, volatility_mean_bars);
    } else if (price_distance) {
      feature.formula += " / basis_point";
    }
    result.push_back(std::move(feature));
  };
  for (const std::string& name : settings.set) {
    const FeatureGroup& group = feature_group(name);
    for (FeatureInfo feature : group.features) {
      feature.role = group.role;
      add(std::move(feature), name, group.price_distance);
    }
  }
  for (const std::string& name : settings.extra) {
    const FeatureRole role = name == cost_column ? FeatureRole::cost : FeatureRole::given;
    add({name, fmt::format("column(\"{}\")", name), 0, role}, name, false);
  }
  for (FeatureInfo& feature : describe_forecast_columns(settings.horizon)) result.push_back(std::move(feature));
  return result;
}

std::string feature_notation(const FeatureSettings& settings) {
  return feature_notation() + forecast_notation(settings.horizon);
}

std::size_t warm_up(const FeatureSettings& settings) {
  std::size_t longest = 0;
  for (const FeatureInfo& feature : describe_features(settings)) longest = std::max(longest, feature.warm_up);
  return longest;
}

std::size_t bars_needed(const FeatureSettings& settings) {
  return warm_up(settings) + static_cast<std::size_t>(settings.window);
}

Features compute_features(const Bars& bars, const FeatureSettings& settings) {
  Features features{.count = describe_features(settings).size(), .warm_up = warm_up(settings)};
  features.values.resize(bars.size() * features.count);
  for (std::size_t begin = 0; begin < bars.size(); begin += feature_block_bars) {
    const Range read{begin - std::min(begin, features.warm_up), std::min(begin + feature_block_bars, bars.size())};
    const std::vector<series::Series> columns = feature_columns(bars, read, settings);
    float* out = features.values.data() + begin * features.count;
    for (std::size_t bar = begin - read.begin; bar < read.size(); ++bar) {
      for (const series::Series& column : columns) {
        *out++ = static_cast<float>(std::clamp(column[bar], -largest_feature, largest_feature));
      }
    }
  }
  return features;
}

}  // namespace barq::env
