#pragma once

#include <string>
#include <vector>

#include "barq/env/features.hpp"
#include "features/series.hpp"

namespace barq::env {

/// The features that one name in `features.set` stands for.
struct FeatureGroup {
  std::string name;
  bool price_distance = false;  ///< its values are then divided by a basis point of the close, or by volatility
  std::vector<FeatureInfo> features;
  std::vector<series::Series> (*compute)(const series::Prices&) = nullptr;
  FeatureRole role = FeatureRole::given;
};

const std::vector<FeatureGroup>& all_feature_groups();

}  // namespace barq::env
