#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "barq/nn/loss.hpp"
#include "barq/nn/network.hpp"
#include "barq/nn/optimizer.hpp"

// One network on examples from the host. Inputs are [examples][steps][channels], and outputs likewise.
namespace barq::nn {

struct TrainerSettings {
  std::size_t batch = 64;                   ///< Examples in a step.
  LossKind loss = LossKind::cross_entropy;  ///< Of each step of the output.
  OptimizerSpec optimizer;
  OptimizerSettings rates;
  Precision precision = Precision::fp32;
};

class Trainer {
 public:
  /// `weights` are where training starts.
  Trainer(const kernels::Device& device, const Network& network, std::span<const float> weights,
          const TrainerSettings& settings = {}, std::vector<Warning>* warnings = nullptr);

  /// Each queues one update. `classes` has one for each step of each example's output, and `targets` is like the
  /// output.
  void step(std::span<const float> inputs, std::span<const std::int32_t> classes) const;
  void step(std::span<const float> inputs, std::span<const float> targets) const;

  /// The mean loss of the latest batch, before its update. Waits for the queue, and throws once training has diverged.
  double loss() const;

  /// A Predictor made with this buffer follows the training.
  const kernels::Buffer<float>& weights() const { return weights_.online; }

  const kernels::Plan& update() const { return update_; }

 private:
  Batch batch_;
  Weights weights_;
  Loss loss_;
  Optimizer optimizer_;
  kernels::Plan update_;
};

/// A network in eval mode.
class Predictor {
 public:
  /// It passes `batch` examples at a time.
  Predictor(const kernels::Device& device, const Network& network, const kernels::Buffer<float>& weights,
            std::size_t batch = 1, Precision precision = Precision::fp32, std::vector<Warning>* warnings = nullptr);

  /// For any number of examples. A key/value cache holds only one batch, so give a network with one no more.
  std::vector<float> outputs(std::span<const float> inputs) const;

  /// The largest output's channel in each step.
  std::vector<std::int32_t> classes(std::span<const float> inputs) const;

 private:
  Batch batch_;
  std::size_t channels_;
  kernels::Plan forward_;
};

}  // namespace barq::nn
