#pragma once

#include <cstddef>
#include <string>
#include <variant>
#include <vector>

#include "barq/kernels/plan.hpp"
#include "barq/nn/parameters.hpp"

namespace barq::nn {

/// The values of one row: [steps][channels].
struct Shape {
  std::size_t steps = 1;
  std::size_t channels = 0;

  std::size_t size() const { return steps * channels; }
  bool operator==(const Shape&) const = default;
};

/// A handle to floats that each agent has its own copy of: [rows][steps][channels], or a parameter. It owns nothing.
/// The engine gives it memory from the first launch that names it to the last, and that memory starts undefined.
struct Tensor {
  int id = -1;
  Shape shape;
  bool wants_gradient = true;  ///< False for the network's input.

  bool empty() const { return id < 0; }

  /// The same values under another shape of the same size.
  Tensor reshaped(Shape other) const { return {id, other, wants_gradient}; }
};

/// A tensor reaches a kernel as `TENSOR(name)`, and `AGENT(name, agent)` points at one agent's floats. Both macros are
/// in nn/tensor.cl.
using LaunchArgument = std::variant<Tensor, kernels::Argument>;

class Graph;

/// Records what one group of rows does: the trained rows, or in eval mode the inferred or the frozen rows.
class Pass {
 public:
  /// Made by the engine.
  Pass(Graph& graph, std::size_t group) : graph_(&graph), group_(group) {}

  const kernels::Device& device() const;
  std::size_t agents() const;
  std::size_t rows() const;  ///< Of each agent.
  bool training() const;

  /// New values for each row: [rows][steps][channels].
  Tensor tensor(Shape shape) const;

  /// `count` new floats for each agent, whatever the rows: statistics, partial sums.
  Tensor scratch(std::size_t count) const;

  /// The group's online or frozen values, for reading only.
  Tensor weights(const Parameter& parameter) const;

  /// A training pass must overwrite this: with the gradient, or for untrained state with the next value, which the
  /// optimizer then copies.
  Tensor gradient(const Parameter& parameter) const;

  /// Appends a launch, which may read and write any of its tensors.
  void launch(const kernels::Program& program, const std::string& kernel, const kernels::Grid& grid,
              const std::vector<LaunchArgument>& arguments, const std::string& label = {}) const;

  /// A new tensor that holds the sum of two.
  Tensor add(const Tensor& first, const Tensor& second) const;

  /// For the library's own use.
  Graph& graph() const { return *graph_; }
  std::size_t group() const { return group_; }

 private:
  Graph* graph_;
  std::size_t group_;
};

}  // namespace barq::nn
