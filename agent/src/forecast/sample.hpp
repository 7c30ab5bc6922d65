#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "barq/agent/forecast.hpp"

namespace barq::agent {

inline constexpr std::size_t forecast_folds = 4;

/// A row's columns, [features + 2], as ForecastTerm counts them.
inline void fill_columns(std::span<const float> features, float encoded, std::span<float> columns) {
  for (std::size_t i = 0; i < features.size(); ++i)
    columns[i] = std::clamp(features[i], -forecast_limit, forecast_limit);
  columns[features.size()] = 1;
  columns[features.size() + 1] = encoded;
}

inline float sum_of_terms(std::span<const ForecastTerm> terms, std::span<const float> coefficients,
                          std::span<const float> columns) {
  float sum = 0;
  for (std::size_t i = 0; i < terms.size(); ++i)
    sum += coefficients[i] * (columns[terms[i].first] * columns[terms[i].second]);
  return sum;
}

inline float sigma_of(const Forecast& forecast, std::span<const float> features) {
  return std::exp(forecast.sigma_centre + forecast.sigma_deviation * features[forecast.sigma_feature]);
}

/// The log return that a decision at `bar` is in time for.
inline double tradable_move(const env::Bars& bars, std::size_t bar) {
  return std::log(bars.open[bar + 2] / bars.open[bar + 1]);
}

/// The bars that a forecast learns from, by fold, then by source, then by time. A fold is one stretch of time in all
/// sources. The bars whose window would reach into the fold before are left out.
struct ForecastSample {
  struct Place {
    std::uint32_t source = 0;
    std::uint32_t bar = 0;
  };

  /// `layout` says where sigma is.
  ForecastSample(std::span<const ForecastSource> all_sources, const env::FeatureSettings& settings,
                 const Forecast& layout);

  std::size_t size() const { return places.size(); }
  env::Range fold(std::size_t index) const { return {fold_starts.at(index), fold_starts.at(index + 1)}; }

  const History& history(std::size_t row) const { return sources[places[row].source].history; }
  std::span<const float> features_of(std::size_t row) const { return history(row).features->row(places[row].bar); }
  env::Time time(std::size_t row) const { return history(row).bars->time[places[row].bar]; }

  std::size_t columns() const { return info.size() + 2; }
  void read(std::size_t row, std::span<float> out) const { fill_columns(features_of(row), encoded[row], out); }

  std::size_t one() const { return info.size(); }
  ForecastTerm alone(std::size_t column) const { return {column, one()}; }
  ForecastTerm encoder_term() const { return alone(one() + 1); }

  /// The constant, then each feature that has one of these roles.
  std::vector<ForecastTerm> single_terms(std::initializer_list<env::FeatureRole> roles) const;

  std::span<const ForecastSource> sources;
  std::vector<env::FeatureInfo> info;
  std::vector<Place> places;
  std::array<std::size_t, forecast_folds + 1> fold_starts{};
  std::vector<float> sigma;
  std::vector<float> move;     ///< The tradable move, in sigmas.
  std::vector<float> encoded;  ///< The encoder's column; 0 until it has one.
};

}  // namespace barq::agent
