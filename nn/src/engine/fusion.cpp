#include <algorithm>

#include "engine/graph.hpp"

namespace barq::nn {
namespace {

// Whether `follower` can become the last stage of `op`, whose result is the follower's input number `from`.
bool can_fuse(const Op& op, const Op& follower, std::size_t from) {
  const bool product = op.kind == OP_PRODUCT;
  if (!product && op.kind != OP_NORM_BACKWARD) return false;
  const bool taken = op.inputs[addend_input] != no_value ||
                     (product && (op.inputs[factor_input] != no_value || op.activation != no_activation));
  if (taken || op.phase != follower.phase) return false;
  if (follower.kind == OP_ADD) {
    return follower.period == 0 || (product && from == 0 && follower.channels == op.width);
  }
  return product && (follower.kind == OP_ACTIVATE || follower.kind == OP_MULTIPLY);
}

Op fused_with(Op op, const Op& follower, std::size_t from) {
  if (follower.kind == OP_ACTIVATE) {
    op.activation = follower.activation;
    op.outputs = follower.outputs;
    return op;
  }
  op.inputs[follower.kind == OP_ADD ? addend_input : factor_input] = follower.inputs[1 - from];
  op.period = follower.period;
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
      if (source == kept.end() || !can_fuse(*source, op, input)) continue;
      op = fused_with(*source, op, input);
      kept.erase(source);
      break;
    }
    kept.push_back(std::move(op));
  }
  graph.ops = std::move(kept);
}

}  // namespace barq::nn
