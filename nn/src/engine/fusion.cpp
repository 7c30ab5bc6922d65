#include <algorithm>

#include "engine/graph.hpp"

namespace barq::nn {
namespace {

// The places of an epilogue's arguments, after its output.
constexpr std::size_t epilogue_addend = 1;
constexpr std::size_t epilogue_slopes = 2;
constexpr std::size_t epilogue_activation = 3;

bool can_end_with(const CustomLaunch& launch, const Op& follower) {
  if (!launch.has_epilogue) return false;
  const auto& activation = std::get<kernels::Argument>(launch.arguments[epilogue_activation]);
  if (std::get<std::int32_t>(activation) != no_activation) return false;
  return follower.kind == OP_ACTIVATE || (follower.kind == OP_ADD && follower.period == 0 &&
                                          std::get<Tensor>(launch.arguments[epilogue_addend]).empty());
}

Op ended_with(Op op, const Op& follower, std::size_t from) {
  CustomLaunch launch = *op.launch;
  launch.arguments[0] = Tensor{follower.outputs[0]};
  if (follower.kind == OP_ADD) {
    launch.arguments[epilogue_addend] = Tensor{follower.inputs[1 - from]};
  } else {
    launch.arguments[epilogue_slopes] = Tensor{follower.outputs[1]};
    launch.arguments[epilogue_activation] = kernels::Argument(follower.activation);
  }
  const Op ended = custom_op(std::move(launch));
  op.launch = ended.launch;
  op.outputs = ended.outputs;
  return op;
}

// Whether `follower` can become the last stage of `op`, whose result is the follower's input number `from`.
bool can_fuse(const Graph& graph, const Op& op, const Op& follower, std::size_t from) {
  if (op.phase != follower.phase) return false;
  if (op.kind == OP_CUSTOM) {
    return graph.device.style() == kernels::KernelStyle::portable && can_end_with(*op.launch, follower);
  }
  const bool product = op.kind == OP_PRODUCT;
  if (!product && op.kind != OP_NORM_BACKWARD) return false;
  // Only the bf16 product takes a factor after an addend.
  const bool after_addend = graph.bf16 && product && follower.kind == OP_MULTIPLY;
  const bool taken = (op.inputs[addend_input] != no_value && !after_addend) ||
                     (product && (op.inputs[factor_input] != no_value || op.activation != no_activation));
  if (taken) return false;
  if (follower.kind == OP_ADD) {
    return follower.period == 0 || (product && from == 0 && follower.channels == op.width);
  }
  return product && (follower.kind == OP_ACTIVATE || follower.kind == OP_MULTIPLY);
}

Op fused_with(Op op, const Op& follower, std::size_t from) {
  if (op.kind == OP_CUSTOM) return ended_with(std::move(op), follower, from);
  if (follower.kind == OP_ACTIVATE) {
    op.activation = follower.activation;
    op.outputs = follower.outputs;
    return op;
  }
  op.inputs[follower.kind == OP_ADD ? addend_input : factor_input] = follower.inputs[1 - from];
  if (follower.kind == OP_ADD) op.period = follower.period;
  op.outputs[0] = follower.outputs[0];
  return op;
}

}  // namespace

void fuse_ops(Graph& graph) {
  std::vector<std::size_t> mentions(graph.values.size());
  for (const Op& op : graph.ops) {
    for (const int id : op.operands()) ++mentions[static_cast<std::size_t>(id)];
  }
  // The fused op runs in the follower's place, where both its own inputs and the follower's are ready.
  std::vector<Op> kept;
  for (Op& op : graph.ops) {
    for (std::size_t input = 0; input < op.inputs.size(); ++input) {
      const int id = op.inputs[input];
      if (id == no_value || mentions[static_cast<std::size_t>(id)] != 2 || graph.value(id).space != SPACE_ARENA)
        continue;
      const auto source = std::find_if(kept.begin(), kept.end(), [&](const Op& earlier) {
        return !earlier.outputs.empty() && earlier.outputs[0] == id;
      });
      if (source == kept.end() || !can_fuse(graph, *source, op, input)) continue;
      op = fused_with(*source, op, input);
      kept.erase(source);
      break;
    }
    kept.push_back(std::move(op));
  }
  graph.ops = std::move(kept);
}

}  // namespace barq::nn
