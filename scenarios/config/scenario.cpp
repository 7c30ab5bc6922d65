#include "config/scenario.hpp"

#include "barq/env/market.hpp"

namespace barq::scenarios {

env::ReadOptions Scenario::read_options() const {
  env::ReadOptions options = data.options;
  options.extra = features.extra;
  std::erase(options.extra, env::cost_column);
  return options;
}

nn::NetworkSpec Scenario::network_spec() const {
  nn::NetworkSpec spec = network;
  spec.window = static_cast<std::size_t>(features.window);
  spec.features = env::describe_features(features).size();
  return spec;
}

}  // namespace barq::scenarios
