#include "engine/ops.hpp"

#include <algorithm>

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

Tensor matrix_product(Pass pass, const Tensor& input, Shape from, const Tensor& matrix, const Tensor& bias, Shape to,
                      const std::string& label) {
  const Tensor output = pass.tensor(to);
  Op op = op_on(OP_PRODUCT, from, {input.id, matrix.id, bias.id, no_value, no_value}, {output.id});
  op.width = to.channels;
  op.label = label;
  record(pass, op);
  return output;
}

void record_weight_gradient(Pass pass, const Tensor& input, Shape from, const Tensor& output_gradient,
                            const Parameter& matrix, const std::optional<Parameter>& bias) {
  Op op = op_on(OP_WEIGHT_GRADIENT, from, {input.id, output_gradient.id},
                {pass.gradient(matrix).id, bias ? pass.gradient(*bias).id : no_value});
  op.width = matrix.shape[1];
  op.label = matrix.name.substr(0, matrix.name.rfind(".weight"));
  record(pass, op);
}

bool has_gradient(Pass pass, const Parameter& parameter) {
  const std::vector<Value>& values = pass.graph().values;
  return std::any_of(values.begin(), values.end(), [&](const Value& value) {
    return value.space == SPACE_GRADIENTS && value.offset == parameter.offset;
  });
}

Op sum_of_parts(int parts, std::size_t count, int sum, std::size_t size) {
  return {.kind = OP_SUM_ROWS,
          .inputs = {parts},
          .outputs = {sum},
          .channels = size,
          .rows = count,
          .phase = Phase::reduce};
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
