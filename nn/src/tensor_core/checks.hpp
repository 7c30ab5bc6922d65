#pragma once

#include <vector>

#include "barq/kernels/check.hpp"
#include "barq/nn/engine.hpp"

namespace barq::nn::tensor_core {

/// Seeded weights and inputs on which engines can be compared. Biases and gains are off their initial values, and the
/// frozen weights differ from the online ones.
struct ComparisonCase {
  ComparisonCase(const kernels::Device& device, const NetworkSpec& network, std::size_t agents, const RowCounts& rows);

  NetworkSpec spec;
  Batch batch;
  Weights weights;
};

struct PassResult {
  std::vector<float> outputs;
  std::vector<float> gradients;
  std::vector<float> states;  ///< The layers' next states, which `gradients` has as zeros.
};

/// A forward pass, and a backward pass from the gradient of a cross-entropy like that of training.
PassResult run_passes(const kernels::Device& device, const ComparisonCase& inputs, const Engine& engine);

/// The tensor-core engine's outputs and gradients against the fp32 engine's. Empty on a device without tensor cores.
std::vector<kernels::Check> check_engine(const kernels::Device& device);

}  // namespace barq::nn::tensor_core
