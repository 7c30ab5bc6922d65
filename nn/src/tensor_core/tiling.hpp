#pragma once

#include <cstddef>

#include "barq/nn/batch.hpp"
#include "tensor_core/layout.hpp"

namespace barq::nn::tensor_core {

/// The local memory that every NVIDIA card gives a kernel.
constexpr std::size_t least_local_budget = std::size_t{48} * 1024;

/// How a trunk kernel spreads windows over warps.
struct TrunkTiling {
  int row_tiles = 1;  ///< Of a window, in one warp.
  int windows = 1;    ///< At a time in one work-group.
  std::size_t groups = 1;
  bool staged = false;  ///< Whether the weights are copied to local memory.
};

/// For feed_forward_sums.cl, which needs a width of at most 64, an even count of hidden tiles and least_split_records.
struct FeedForwardTiling {
  int slots = 0;  ///< Records at a time, at most half the hidden tiles. With none, the hidden layers are saved instead.
  bool staged = false;
};

/// These change the speed and never the numbers.
struct Tiling {
  TrunkTiling forward;
  TrunkTiling backward;
  int forward_panel_rows = 1;  ///< Row tiles in a work-group of the head.
  int backward_panel_rows = 1;
  int ring_depth = 1;  ///< Records that a warp of weight_gradients fetches ahead.
  FeedForwardTiling feed_forward;

  bool saves_hidden() const { return feed_forward.slots == 0; }
};

/// The weight tiles that a trunk kernel reads: all of them, or where it `takes_one_block`, an attention's.
int trunk_tiles(const Layout& layout, bool takes_one_block);

/// The sizes of head.cl's panels, in tiles for each row tile.
struct PanelSizes {
  PanelSizes(const FusedShape& shape, int rows, bool backward);

  int narrow, wide, encoding;
};

/// The fastest whose kernels declare at most `budget` bytes of local memory, or the smallest if none does.
Tiling choose_tiling(const Layout& layout, const Batch& batch, std::size_t compute_units, std::size_t budget);

}  // namespace barq::nn::tensor_core
