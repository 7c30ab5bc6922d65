#pragma once

#include <memory>
#include <string>
#include <vector>

#include "barq/kernels/error.hpp"
#include "barq/kernels/plan.hpp"
#include "barq/nn/batch.hpp"
#include "barq/nn/network_spec.hpp"

namespace barq::nn {

class Optimizer;

/// `automatic` takes bf16 products with fp32 sums where the device and the network's shape allow them.
enum class Precision { automatic, fp32, bf16 };

/// One way to compute a network for a population. It is bound to one Batch and one set of Weights.
class Engine {
 public:
  virtual ~Engine() = default;

  /// The code path: "cpu", "portable", "bf16" or "tensor-core".
  virtual std::string name() const = 0;

  /// Fills the batch's outputs for every row.
  virtual void record_forward(kernels::Plan& plan) const = 0;

  /// Once after each forward pass, overwrites the weights' gradients from the batch's output gradients.
  virtual void record_backward(kernels::Plan& plan) const = 0;

  /// After the forward pass, the backward pass and a step of `optimizer`. The engine may fuse them.
  virtual void record_update(kernels::Plan& plan, const Optimizer& optimizer) const = 0;

  /// Call after anything but record_update's launches has written the online or frozen weights.
  virtual void weights_changed() const = 0;
};

/// The fastest engine for these shapes on `device`. Says in `warnings` why a faster path was passed over.
std::unique_ptr<Engine> make_engine(const kernels::Device& device, const NetworkSpec& spec, const Batch& batch,
                                    const Weights& weights, Precision precision,
                                    std::vector<Warning>* warnings = nullptr);

}  // namespace barq::nn
