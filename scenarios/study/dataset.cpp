#include "study/dataset.hpp"

#include <utility>

namespace barq::scenarios {

BarSource load_source(const Scenario& scenario) {
  if (const auto& settings = scenario.data.synthetic) {
    env::SyntheticMarket market = env::make_synthetic(*settings, scenario.seed);
    return {.bars = std::make_shared<env::Bars>(std::move(market.bars)),
            .name = "synthetic " + std::string(to_string(settings->kind)),
            .informed = std::move(market.informed)};
  }
  env::BarFile file = env::read_bars(scenario.data.file, scenario.read_options());
  return {.bars = std::make_shared<env::Bars>(std::move(file.bars)),
          .name = scenario.data.file.filename().string(),
          .warnings = std::move(file.warnings)};
}

bool same_source(const Scenario& one, const Scenario& other) {
  if (one.data.synthetic != other.data.synthetic) return false;
  if (one.data.synthetic) return one.data.synthetic->seed || one.seed == other.seed;
  return one.data.file == other.data.file && one.read_options() == other.read_options();
}

ScaledFeatures Dataset::scaled(std::size_t fold) const {
  env::Features raw = env::compute_features(bars(), features);
  const env::Scaler scaler = start ? start->scaler : env::Scaler::fit(raw, splits.at(fold).train);
  return {scaler, scaler.apply(std::move(raw))};
}

std::size_t Dataset::feature_bytes() const {
  return bars().size() * env::describe_features(features).size() * sizeof(float);
}

}  // namespace barq::scenarios
