#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "barq/env/bars.hpp"

namespace barq::env {

inline constexpr int max_window = 1024;
inline constexpr std::size_t max_horizon = 256;

/// The scenario's `features` section.
struct FeatureSettings {
  int window = 32;  ///< bars the agent sees
  std::vector<std::string> set{"candle", "volume", "clock"};
  std::vector<std::string> extra;  ///< columns of Bars::extra, taken as they are
  /// Groups of `set` (candle, atr, macd) or `extra` columns to divide by trailing volatility.
  std::vector<std::string> volatility_scaled;
  /// Above 0, the forecast's columns follow the others, with horizons that double up to this many bars. It is no key.
  std::size_t horizon = 0;

  bool operator==(const FeatureSettings&) const = default;
};

/// The names that `set` may hold.
const std::vector<std::string>& feature_groups();

/// What the forecast's linear and pairwise models take a column for.
enum class FeatureRole {
  unused,      ///< Their own columns say the same. Only the encoder reads it.
  given,       ///< An indicator or an extra column, which may be either of the next two.
  direction,   ///< It changes sign when the prices are mirrored.
  context,     ///< It does not.
  harmonic,    ///< Context that joins no pair.
  day,         ///< The time of day, which the agent reads as it is.
  cost,        ///< Of a trade, likewise.
  volatility,  ///< ln(sigma), the unit of the other columns.
};

struct FeatureInfo {
  std::string name;
  std::string formula;      ///< in the terms of feature_notation()
  std::size_t warm_up = 0;  ///< earlier bars that one value reads
  FeatureRole role = FeatureRole::given;
};

/// A bar's features, in column order. Throws InputError for settings that are wrong.
std::vector<FeatureInfo> describe_features(const FeatureSettings& settings);

/// Lines that define the terms of the formulas.
std::string feature_notation();
std::string feature_notation(const FeatureSettings& settings);  ///< With the terms of the forecast's columns, if any.

/// The longest warm-up: row `warm_up` is the first whose features are all complete.
std::size_t warm_up(const FeatureSettings& settings);

/// Bars that one decision reads, its own included: warm_up + window. Bar bars_needed - 1 is the first to decide on.
std::size_t bars_needed(const FeatureSettings& settings);

/// A row of features for each bar. A row from `warm_up` on depends only on its bar and the `warm_up` bars before it,
/// bit for bit. Earlier rows are finite but incomplete.
struct Features {
  std::size_t count = 0;  ///< features a bar
  std::size_t warm_up = 0;
  std::vector<float> values;  ///< [bar][count]

  std::size_t bars() const { return count == 0 ? 0 : values.size() / count; }
  std::span<const float> row(std::size_t bar) const { return {values.data() + bar * count, count}; }

  /// [length][count], oldest first, ending with `bar`.
  std::span<const float> window(std::size_t bar, std::size_t length) const {
    return {values.data() + (bar + 1 - length) * count, length * count};
  }
};

/// Unscaled features. They are finite, except that a missing value of an extra column is NaN.
Features compute_features(const Bars& bars, const FeatureSettings& settings);

/// scaled = clamp((value - centre) * scale, -limit, limit), in float; a missing value gives 0.
struct Scaler {
  static constexpr float limit = 8;

  std::vector<float> centre;  ///< [count]
  std::vector<float> scale;   ///< [count]; 0 for a feature that was constant

  /// The mean and 1 / standard deviation of the complete rows in `train`.
  static Scaler fit(const Features& features, Range train);

  Features apply(Features features) const;

  bool operator==(const Scaler&) const = default;
};

}  // namespace barq::env
