#pragma once

#include <map>
#include <tuple>
#include <vector>

#include "engine/graph.hpp"

// The layer engine's products and attention on tensor cores. Values stay fp32; only a product's operands are rounded.
namespace barq::nn::bf16 {

/// Replaces those ops of a fused graph with launches of the kernels in nn/bf16. A device without the instructions
/// emulates them, which is slow.
void lower(Graph& graph);

/// Collects the graph's new ops.
class Lowering {
 public:
  explicit Lowering(Graph& graph) : graph_(&graph) {}

  std::vector<Op> run();

 private:
  /// A value as a product reads it.
  struct Operand {
    int id = no_value;
    std::size_t line = 0;  ///< Values from one line to the next.
  };

  void product(const Op& op);
  Operand pack(const Op& user, int id, std::size_t columns);
  void attention(const Op& op);

  /// Appends a launch in the place of `op`.
  void launch(const Op& op, const char* path, kernels::Defines defines, const char* kernel, const kernels::Grid& grid,
              std::vector<LaunchArgument> arguments);

  /// Work-items for this many warps.
  std::size_t items(std::size_t warps) const;

  Graph* graph_;
  std::vector<Op> ops_;
  std::map<int, int> transposed_;                                                   ///< From a transpose to its matrix.
  std::map<std::tuple<std::size_t, Space, std::size_t, std::size_t>, int> packed_;  ///< By group, place and columns.
};

/// Whether the attention kernels serve this op or its backward pass.
bool serves_attention(const Op& op);

}  // namespace barq::nn::bf16
