#pragma once

#include <vector>

#include "barq/agent/model.hpp"
#include "barq/agent/population.hpp"
#include "barq/env/split.hpp"
#include "barq/env/synthetic.hpp"

namespace barq::test {

/// A synthetic market, split and scaled as a run would.
struct World {
  explicit World(const env::SyntheticSettings& settings = {.bars = 1500}, int window = 4)
      : kind(settings.kind), synthetic(env::make_synthetic(settings)), feature_settings{window, {"candle"}} {
    refit();
  }

  /// Call after changing the bars.
  void refit() {
    split = env::make_splits(bars(), {}, feature_settings).front();
    features = env::compute_features(bars(), feature_settings);
    scaler = env::Scaler::fit(features, split.train);
    features = scaler.apply(features);
  }

  const env::Bars& bars() const { return synthetic.bars; }
  agent::History history() const { return {&bars(), &features}; }

  /// A small agent that is quick to train.
  agent::AgentSpec spec(std::uint64_t seed = 1) const {
    return {.seed = seed,
            .network = {.window = static_cast<std::size_t>(feature_settings.window),
                        .features = features.count,
                        .encoder = {.kind = nn::EncoderKind::mlp, .width = 16, .hidden = {}},
                        .head = {.hidden = {32}}},
            .agent = {.replay = {.capacity = 1024, .warmup = 64}, .target = {.sync_every = 20}},
            .training = {.precision = nn::Precision::fp32},
            .rules = {.commission = {.rate = env::synthetic_commission(kind)}},
            .train = split.train,
            .validation = split.validation};
  }

  agent::Population population(const kernels::Device& device, const std::vector<agent::AgentSpec>& specs) const {
    return {device, std::vector{history()}, specs};
  }

  /// Of all the population's agents, which were made from `made_from`.
  agent::Model model(const agent::AgentSpec& made_from, const agent::Population& trained) const {
    agent::Model result = agent::make_model(made_from, trained.support(0), feature_settings, scaler);
    for (std::size_t i = 0; i < trained.size(); ++i) result.weights.push_back(trained.best_weights(i));
    return result;
  }

  env::SyntheticKind kind;
  env::SyntheticMarket synthetic;
  env::FeatureSettings feature_settings;
  env::Split split;
  env::Scaler scaler;
  env::Features features;
};

}  // namespace barq::test
