// The sizes here are those of nn/bf16/attention.cl.
#include <bit>

#include "bf16/lowering.hpp"
#include "layers/line_kernels.hpp"

namespace barq::nn::bf16 {

// Longer keys would not fit the registers, and one query has nothing to fill a tile with. Both stay in fp32.
bool serves_attention(const Op& op) {
  return (op.kind == OP_ATTENTION || op.kind == OP_ATTENTION_BACKWARD) && op.steps == op.source_steps &&
         op.channels / op.heads <= 128;
}

void Lowering::attention(const Op& op) {
  const std::size_t key_size = op.channels / op.heads;
  const std::size_t warps = op.steps <= 32 ? 2 : 4;
  const auto run = [&](const char* kernel, std::initializer_list<int> ids) {
    std::vector<LaunchArgument> arguments;
    for (const int id : ids) arguments.emplace_back(Tensor{id});
    arguments.insert(arguments.end(), {int_argument(op.steps), int_argument(op.heads), kernels::Argument(op.scale)});
    launch(op, "nn/bf16/attention.cl",
           {{"KEY_SIZE", key_size},
            {"KEY_TILES", std::bit_ceil(kernels::ceil_div(key_size, 16))},
            {"WARPS", warps},
            {"CAUSAL", op.causal}},
           kernel, {{kernels::ceil_div(op.steps, 16 * warps) * op.rows * op.heads, graph_->agents}, {items(warps)}},
           std::move(arguments));
  };
  const std::vector<int>& in = op.inputs;
  if (op.kind == OP_ATTENTION) return run("bf16_attention", {in[0], in[1], op.outputs[0], op.outputs[1]});
  const int expected = graph_->add({.count = op.rows * op.heads * op.steps});
  run("bf16_query_gradients", {in[0], in[1], in[2], in[3], in[4], expected, op.outputs[0]});
  run("bf16_key_gradients", {in[0], in[1], in[2], in[4], expected, op.outputs[1]});
}

}  // namespace barq::nn::bf16
