// The sizes here are those of nn/bf16/product.cl.
#include <algorithm>

#include "bf16/lowering.hpp"
#include "engine/ops.hpp"
#include "layers/line_kernels.hpp"
#include "layers/patches.hpp"

namespace barq::nn::bf16 {
namespace {

// Packing is a pass of its own, which pays only where the product reads each value many times.
bool is_worth_packing(const Op& op) {
  return op.channels * op.width >= 32768 && (op.patches || std::min(op.channels, op.width) >= 128);
}

// The parts of a weight gradient's depth with which its groups leave the fewest of the device's `slots` idle.
std::size_t depth_parts(std::size_t depth, std::size_t tiles, std::size_t slots) {
  // In values of k: a group's start and end, and the sum of one part of one tile.
  constexpr std::size_t group_cost = 400;
  constexpr std::size_t sum_cost = 2;
  const auto cost = [&](std::size_t parts) {
    return kernels::ceil_div(tiles * parts, slots) * (depth / parts + group_cost) + sum_cost * tiles * parts;
  };
  std::size_t best = 1;
  for (std::size_t parts = 2; parts <= std::min<std::size_t>(depth / 512, 128); ++parts) {
    if (cost(parts) < cost(best)) best = parts;
  }
  return best;
}

}  // namespace

Lowering::Operand Lowering::pack(const Op& user, int id, std::size_t columns) {
  const Value value = graph_->value(id);
  const std::size_t lines = value.count / columns;
  const std::size_t line = kernels::round_up(columns, 8);
  // A parameter has a new id each time that a layer names it.
  const std::size_t place = value.space == SPACE_ARENA ? static_cast<std::size_t>(id) : value.offset;
  const auto [entry, is_new] = packed_.try_emplace({user.group, value.space, place, columns}, no_value);
  if (is_new) {
    constexpr std::size_t group = 256;
    entry->second = graph_->add({.count = lines * line / 2});
    launch(user, "nn/bf16/pack.cl", {{"ALIGNED", line == columns}}, "pack",
           {{kernels::ceil_div(lines * line / 8, group), graph_->agents}, {group}},
           {Tensor{id}, Tensor{entry->second}, int_argument(lines), int_argument(columns)});
  }
  return {entry->second, line};
}

void Lowering::product(const Op& op) {
  const bool gradient = op.kind == OP_WEIGHT_GRADIENT;
  const std::size_t steps = op.rows * op.steps;
  const std::size_t rows = gradient ? op.channels : steps;
  const std::size_t depth = gradient ? steps : op.channels;
  const Patches patches = op.patches ? *op.patches : Patches{.channels = op.channels};

  // An input's gradient reads the layer's matrix across.
  const auto transposed = transposed_.find(op.inputs[1]);
  const bool across = transposed != transposed_.end() || patches.reach < 0;
  Operand left{op.inputs[0], patches.channels};
  Operand right{transposed != transposed_.end() ? transposed->second : op.inputs[1], across ? left.line : op.width};
  const bool packs = is_worth_packing(op);
  if (packs) {
    left = pack(op, left.id, left.line);
    right = pack(op, right.id, right.line);
  }

  const std::size_t tile_columns = packs && op.width > 64 ? 128 : 64;
  const std::size_t tiles = kernels::ceil_div(rows, 128) * kernels::ceil_div(op.width, tile_columns);
  const std::size_t slots = graph_->device.info().compute_units * 256 / tile_columns;
  const std::size_t wanted_parts = gradient ? depth_parts(depth, tiles, std::max<std::size_t>(slots, 1)) : 1;
  const std::size_t part_depth = kernels::round_up(kernels::ceil_div(depth, wanted_parts), 32);
  const std::size_t parts = kernels::ceil_div(depth, part_depth);

  std::vector<LaunchArgument> arguments{Tensor{left.id}, Tensor{right.id}};
  for (std::size_t input = 2; input <= factor_input; ++input) {
    arguments.emplace_back(Tensor{gradient ? no_value : op.inputs[input]});
  }
  std::vector<Op> sums;
  for (std::size_t output = 0; output < 2; ++output) {
    int id = output < op.outputs.size() ? op.outputs[output] : no_value;
    if (id != no_value && parts > 1) {
      const std::size_t count = graph_->value(id).count;
      sums.push_back(sum_of_parts(graph_->add({.count = parts * count}), parts, id, count));
      id = sums.back().inputs[0];
    }
    arguments.emplace_back(Tensor{id});
  }
  for (const std::size_t size : {rows, op.width, depth, part_depth, left.line, right.line, op.period}) {
    arguments.emplace_back(int_argument(size));
  }
  arguments.emplace_back(kernels::Argument(op.activation));
  launch(op, "nn/bf16/product.cl",
         {{"LEFT_BY_DEPTH", gradient},
          {"RIGHT_BY_DEPTH", !across},
          {"PACKED", packs},
          {"GATHERS", op.patches != nullptr},
          {"SPACED", patches.spacing > 1},
          {"ALIGNED", left.line % 8 == 0 && right.line % 8 == 0},
          {"PAIRED", op.width % 2 == 0},
          {"ACTIVATES", op.activation != no_activation},
          {"TILE_COLUMNS", tile_columns}},
         "bf16_product", {{tiles, graph_->agents, parts}, {items(4)}}, patches.arguments(std::move(arguments)));
  ops_.insert(ops_.end(), sums.begin(), sums.end());
}

}  // namespace barq::nn::bf16
