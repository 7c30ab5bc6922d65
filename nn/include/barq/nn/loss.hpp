#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "barq/kernels/plan.hpp"
#include "barq/nn/batch.hpp"

namespace barq::nn {

/// `mse` and `huber` average over an item's values. `cross_entropy` reads them as the logits of classes.
enum class LossKind { mse, huber, cross_entropy };

struct LossSpec {
  LossKind kind = LossKind::mse;
  std::size_t width = 1;  ///< Outputs that make one item.
  float delta = 1;        ///< huber: the error beyond which the loss grows in a line.
};

/// Scores every item of a batch's outputs, and gives the trained rows the gradient of their mean loss, in one launch.
class Loss {
 public:
  /// It uses the batch's `agents`, `outputs` and `output_gradients`.
  Loss(const kernels::Device& device, const LossSpec& spec, const Batch& batch);

  /// For the caller to fill: [agents][items][width] for mse and huber.
  const kernels::Buffer<float>& targets() const { return targets_; }

  /// For the caller to fill: [agents][items] for cross_entropy. An item whose class is out of range scores 0.
  const kernels::Buffer<std::int32_t>& classes() const { return classes_; }

  void record(kernels::Plan& plan) const;

  /// Each item's loss after a run: [agents][items].
  const kernels::Buffer<float>& values() const { return values_; }

  /// Each agent's mean loss over the trained rows, or over all rows when none is trained. Waits for the queue.
  std::vector<double> means() const;

 private:
  LossSpec spec_;
  Batch batch_;
  std::size_t items_ = 0;
  std::size_t trained_items_ = 0;
  kernels::Buffer<float> targets_;
  kernels::Buffer<std::int32_t> classes_;
  kernels::Buffer<float> values_;
};

}  // namespace barq::nn
