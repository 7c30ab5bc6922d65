#include "engine/graph.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "barq/kernels/error.hpp"

namespace barq::nn {

std::vector<int> Op::operands() const {
  std::vector<int> ids = inputs;
  ids.insert(ids.end(), outputs.begin(), outputs.end());
  std::erase(ids, no_value);
  return ids;
}

int Graph::add(const Value& value) {
  values.push_back(value);
  return static_cast<int>(values.size()) - 1;
}

Op custom_op(CustomLaunch launch) {
  Op op{.launch = std::make_shared<const CustomLaunch>(std::move(launch))};
  for (const LaunchArgument& argument : op.launch->arguments) {
    if (const auto* tensor = std::get_if<Tensor>(&argument)) op.outputs.push_back(tensor->id);
  }
  return op;
}

void record(Pass pass, Op op) {
  const bool reads_other_shape =
      op.patches || op.kind == OP_CUSTOM || op.kind == OP_WINDOWS || op.kind == OP_JOIN || op.kind == OP_JOIN_BACKWARD;
  if (!reads_other_shape) {
    const std::size_t given = op.inputs[0] == no_value ? 0 : pass.graph().value(op.inputs[0]).count / pass.rows();
    if (given != op.steps * op.channels) {
      throw InputError(fmt::format(
          "{} was made for [{}][{}] values a row but is given {}. Make each layer for the output_shape() before it",
          op.label.empty() ? "a layer" : op.label, op.steps, op.channels, given));
    }
  }
  op.rows = pass.rows();
  op.group = pass.group();
  op.phase = pass.graph().phase;
  pass.graph().ops.push_back(std::move(op));
}

const kernels::Device& Pass::device() const { return graph_->device; }
std::size_t Pass::agents() const { return graph_->agents; }
std::size_t Pass::rows() const { return graph_->groups[group_].rows; }
bool Pass::training() const { return graph_->groups[group_].training; }

Tensor Pass::tensor(Shape shape) const {
  return {graph_->add({.count = rows() * shape.size(), .per_row = true}), shape};
}

Tensor Pass::scratch(std::size_t count) const { return {graph_->add({.count = count}), {1, count}}; }

Tensor Pass::weights(const Parameter& parameter) const {
  if (parameter.offset + parameter.count > graph_->parameters) {
    throw Error(fmt::format("{} lies outside the network's layout. Add every layer's parameters to Network::layout",
                            parameter.name));
  }
  return {graph_->add({.space = graph_->groups[group_].weights,
                       .count = parameter.count,
                       .offset = parameter.offset,
                       .agent_stride = graph_->parameters}),
          {1, parameter.count}};
}

Tensor Pass::gradient(const Parameter& parameter) const {
  if (!training()) {
    throw Error(fmt::format("{} has no gradient in eval mode. Ask for it only where Pass::training", parameter.name));
  }
  if (parameter.trained) graph_->differentiated.push_back(parameter.name);
  const Tensor result = weights(parameter);
  graph_->value(result.id).space = SPACE_GRADIENTS;
  return result;
}

void Pass::launch(const kernels::Program& program, const std::string& kernel, const kernels::Grid& grid,
                  const std::vector<LaunchArgument>& arguments, const std::string& label) const {
  record(*this, custom_op({program, kernel, grid, arguments, label}));
}

Tensor Pass::add(const Tensor& first, const Tensor& second) const {
  if (first.empty() || second.empty() || first.shape.size() != second.shape.size()) {
    throw Error(fmt::format("cannot add tensors of [{}][{}] and [{}][{}]. Give both the same shape", first.shape.steps,
                            first.shape.channels, second.shape.steps, second.shape.channels));
  }
  const Tensor sum = tensor(first.shape);
  record(*this, {.kind = OP_ADD,
                 .inputs = {first.id, second.id},
                 .outputs = {sum.id},
                 .steps = first.shape.steps,
                 .channels = first.shape.channels});
  return sum;
}

}  // namespace barq::nn
