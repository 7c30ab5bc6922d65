#pragma once

#include <optional>

#include "barq/nn/layer.hpp"
#include "engine/graph.hpp"

// Ops that more than one part of the library records.
namespace barq::nn {

/// A new tensor with each row's values from number `first` on, and zeros where those lie outside the row.
Tensor slice(Pass pass, const Tensor& input, std::ptrdiff_t first, Shape shape);

/// The pass's rows of one of the batch's buffers, which holds `agent_rows` rows of `row_size` floats for each agent.
Value batch_value(Pass pass, Space space, std::size_t row_size, std::size_t agent_rows);

/// The transpose of a matrix of weights, made at the start of each forward pass.
Tensor transposed_matrix(Pass pass, const Parameter& matrix);

/// A new tensor of shape `to`: each step of `input` times `matrix`, plus `bias` unless that is empty.
Tensor matrix_product(Pass pass, const Tensor& input, Shape from, const Tensor& matrix, const Tensor& bias, Shape to,
                      const std::string& label);

/// The gradients of such a product's matrix and bias.
void record_weight_gradient(Pass pass, const Tensor& input, Shape from, const Tensor& output_gradient,
                            const Parameter& matrix, const std::optional<Parameter>& bias);

/// Whether a layer has already asked for the parameter's gradient.
bool has_gradient(Pass pass, const Parameter& parameter);

/// The op that sums the value `parts`, [count][size], after the backward pass.
Op sum_of_parts(int parts, std::size_t count, int sum, std::size_t size);

/// The windows that the pass's rows name.
Tensor gather_windows(Pass pass, Shape window, const Batch& batch);

/// An op whose steps and channels are those of `shape`.
inline Op op_on(OpKind kind, Shape shape, std::vector<int> inputs, std::vector<int> outputs) {
  return {.kind = kind,
          .inputs = std::move(inputs),
          .outputs = std::move(outputs),
          .steps = shape.steps,
          .channels = shape.channels};
}

}  // namespace barq::nn
