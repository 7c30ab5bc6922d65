#include "bf16/lowering.hpp"

#include <set>
#include <utility>

#include "tensor_core/engine.hpp"

namespace barq::nn::bf16 {

void lower(Graph& graph) { graph.ops = Lowering(graph).run(); }

std::vector<Op> Lowering::run() {
  for (const Op& op : graph_->ops) {
    if (op.kind == OP_TRANSPOSE) transposed_[op.outputs[0]] = op.inputs[0];
    if (op.kind == OP_PRODUCT || op.kind == OP_WEIGHT_GRADIENT) {
      product(op);
    } else if (serves_attention(op)) {
      attention(op);
    } else {
      ops_.push_back(op);
    }
  }
  // The product reads a matrix either way, so only other ops still need transposes.
  std::set<int> used;
  for (const Op& op : ops_) {
    const std::vector<int> operands = op.operands();
    if (op.kind != OP_TRANSPOSE) used.insert(operands.begin(), operands.end());
  }
  std::erase_if(ops_, [&](const Op& op) { return op.kind == OP_TRANSPOSE && !used.contains(op.outputs[0]); });
  return std::move(ops_);
}

void Lowering::launch(const Op& op, const char* path, kernels::Defines defines, const char* kernel,
                      const kernels::Grid& grid, std::vector<LaunchArgument> arguments) {
  defines.emplace("EMULATED", !tensor_core::has_tensor_cores(graph_->device.info()));
  const char* pass = op.kind == OP_WEIGHT_GRADIENT ? "gradient "
                     : op.phase == Phase::backward ? "backward "
                                                   : "forward ";
  Op lowered = custom_op({{graph_->device, path, defines}, kernel, grid, std::move(arguments), pass + op.label});
  lowered.rows = op.rows;
  lowered.group = op.group;
  lowered.phase = op.phase;
  ops_.push_back(std::move(lowered));
}

std::size_t Lowering::items(std::size_t warps) const {
  return tensor_core::has_tensor_cores(graph_->device.info()) ? 32 * warps : warps;
}

}  // namespace barq::nn::bf16
