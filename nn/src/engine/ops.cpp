#include "engine/ops.hpp"

namespace barq::nn {

Tensor slice(Pass pass, const Tensor& input, std::ptrdiff_t first, Shape shape) {
  Tensor output = pass.tensor(shape);
  output.wants_gradient = input.wants_gradient;
  Op op = op_on(OP_SLICE, input.shape, {input.id}, {output.id});
  op.width = shape.size();
  op.first = first;
  record(pass, op);
  return output;
}

Value batch_value(Pass pass, Space space, std::size_t row_size, std::size_t agent_rows) {
  return {.space = space,
          .count = pass.rows() * row_size,
          .per_row = true,
          .offset = pass.graph().groups[pass.group()].first * row_size,
          .agent_stride = agent_rows * row_size};
}

Tensor transposed_matrix(Pass pass, const Parameter& matrix) {
  const Tensor transposed = pass.scratch(matrix.count);
  Op op = op_on(OP_TRANSPOSE, {1, matrix.shape[1]}, {pass.weights(matrix).id}, {transposed.id});
  op.rows = matrix.shape[0];
  op.group = pass.group();
  op.phase = Phase::prepare;
  pass.graph().ops.push_back(op);
  return transposed;
}

Tensor gather_windows(Pass pass, Shape window, const Batch& batch) {
  Graph& graph = pass.graph();
  Tensor windows = pass.tensor(window);
  windows.wants_gradient = false;
  const int series = graph.add({.space = SPACE_SERIES});
  const int ends = graph.add(batch_value(pass, SPACE_WINDOW_ENDS, 1, batch.rows.total()));
  Op op = op_on(OP_WINDOWS, window, {series, ends}, {windows.id});
  op.source_steps = batch.series.size() / window.channels;
  record(pass, op);
  return windows;
}

}  // namespace barq::nn
