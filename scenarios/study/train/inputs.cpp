#include "study/train/inputs.hpp"

#include <map>

namespace barq::scenarios {

ScaledFeatures scaled_features(const Dataset& data, std::size_t fold) {
  env::Features raw = env::compute_features(data.bars(), data.features);
  const env::Scaler scaler = data.start ? data.start->scaler : env::Scaler::fit(raw, data.splits.at(fold).train);
  return {scaler, scaler.apply(std::move(raw))};
}

std::size_t feature_bytes(const Dataset& data) {
  return data.bars().size() * env::describe_features(data.features).size() * sizeof(float);
}

env::Features features_for(const agent::Model& model, const env::Bars& bars) {
  return model.scaler.apply(env::compute_features(bars, model.features));
}

PopulationInputs::PopulationInputs(std::span<const Job> jobs) {
  std::map<FoldOfData, std::size_t> known;
  for (const Job& job : jobs) {
    const Dataset& data = *job.trial->data;
    const auto [entry, is_new] = known.emplace(FoldOfData(&data, job.fold), histories.size());
    if (is_new) histories.push_back({&data.bars(), &features_.emplace_back(scaled_features(data, job.fold).features)});
    specs.emplace_back(agent_spec(job)).history = entry->second;
  }
}

}  // namespace barq::scenarios
