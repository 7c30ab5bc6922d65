#pragma once

#include <span>

#include "c51/device_data.hpp"

namespace barq::agent {

/// Turns a batch's outputs into losses and output gradients, in one launch.
struct Learner {
  Learner(const kernels::Device& device, PopulationShape population_shape, std::span<const AgentData> agent_data);

  void record(kernels::Plan& plan, const nn::Batch& batch) const;

  PopulationShape shape;
  kernels::Buffer<AgentData> agents;
  kernels::Buffer<Sample> samples;  ///< [agents][batch]
  kernels::Buffer<Tally> tallies;   ///< [agents][batch]
  /// With a forecast, [agents][batch][pairs]: the samples' rewards under its moves.
  kernels::Buffer<float> expected_rewards;
};

}  // namespace barq::agent
