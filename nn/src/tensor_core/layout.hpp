#pragma once

#include "barq/kernels/program.hpp"
#include "barq/nn/batch.hpp"
#include "barq/nn/network_spec.hpp"
#include "tensor_core/gradient_jobs.hpp"
#include "tensor_core/packing.hpp"
#include "tensor_core/shape.hpp"

namespace barq::nn::tensor_core {

/// A dropout layer's places among the parameters.
struct MaskState {
  std::int32_t key, count;
};

/// Where the kernels find each of a network's parameters and saved values.
struct Layout {
  FusedShape shape;
  Packing packing;
  GradientJobs jobs;
  Records windows;               ///< The trunk's, for each 16 steps of a trained window.
  Records parts;                 ///< For each block before the last, those of feed_forward_sums.cl, where it runs.
  Records rows;                  ///< The encoder's end, or the mlp, for each 16 trained rows.
  Records heads;                 ///< The head's, for each 16 trained rows and variant. They come last.
  kernels::Defines defines;      ///< The same for the kernels.
  int trunk_matrix_tiles = 0;    ///< The first of the matrices.
  std::vector<MaskState> masks;  ///< Empty without dropout or trained rows.

  int handoff_floats() const { return shape.blocks > 0 ? 16 * (shape.width_tiles + shape.mixed_tiles) : 0; }
};

/// `spec` must have no shape_objection. The backward pass `saves_hidden` layers unless feed_forward_sums.cl runs.
Layout lay_out(const NetworkSpec& spec, const RowCounts& rows, bool saves_hidden = true);

}  // namespace barq::nn::tensor_core
