#pragma once

#include <cstddef>
#include <cstdint>

#include "barq/kernels/buffer.hpp"

namespace barq::nn {

/// The windows that each agent passes through a network at once. Its rows come in the order of these fields.
struct RowCounts {
  std::size_t trained = 0;   ///< Online weights, forward and backward.
  std::size_t inferred = 0;  ///< Online weights, forward only.
  std::size_t frozen = 0;    ///< Frozen weights, forward only.
  std::size_t variants = 1;  ///< Side inputs a row; they share one pass through the encoder.

  std::size_t total() const { return trained + inferred + frozen; }
};

/// What a network reads and writes. A row names its window by its last step, so no window is ever copied by the caller.
struct Batch {
  std::size_t agents = 1;
  RowCounts rows;
  kernels::Buffer<float> series;              ///< [steps][features], shared by all agents
  kernels::Buffer<std::int32_t> window_ends;  ///< [agents][rows.total()], each at least window - 1
  kernels::Buffer<float> side_inputs;         ///< [agents][rows.total()][variants][side_inputs]
  kernels::Buffer<float> outputs;             ///< [agents][rows.total()][variants][outputs]
  kernels::Buffer<float> output_gradients;    ///< [agents][rows.trained][variants][outputs]
};

/// A population's parameters, each buffer [agents][parameter_layout(spec).size()].
struct Weights {
  kernels::Buffer<float> online;
  kernels::Buffer<float> frozen;     ///< May be empty when no row is frozen.
  kernels::Buffer<float> gradients;  ///< May be empty when no row is trained.
};

}  // namespace barq::nn
