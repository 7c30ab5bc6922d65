#include "tensor_core/tiling.hpp"

#include <algorithm>

namespace barq::nn::tensor_core {
namespace {

/// Each compute unit's share of `count` pieces of work, up to `most`. A group's warps share their weights through the
/// L1 cache, so large groups are better once the device is full.
int share_of_unit(std::size_t count, std::size_t compute_units, int most) {
  return static_cast<int>(std::clamp<std::size_t>((count + compute_units - 1) / compute_units, 1, most));
}

TrunkTiling trunk_tiling(const Shape& shape, std::size_t agents, std::size_t rows, std::size_t compute_units,
                         int most_warps) {
  TrunkTiling tiling;
  // Two tiles a warp halve the weights' loads; one halves the time of a launch that leaves most of the device idle.
  const bool busy = agents * rows * shape.window_tiles > 8 * compute_units;
  if (busy && shape.window_tiles % 2 == 0 && shape.width_tiles <= 4 && shape.key_tiles <= 2) tiling.row_tiles = 2;
  const int window_warps = shape.window_tiles / tiling.row_tiles;
  tiling.windows = share_of_unit(agents * rows, compute_units, std::max(1, most_warps / window_warps));
  tiling.groups = std::min(compute_units, (agents * rows + tiling.windows - 1) / tiling.windows);
  return tiling;
}

}  // namespace

Tiling choose_tiling(const Shape& shape, const Batch& batch, const kernels::DeviceInfo& device) {
  const std::size_t units = std::max<std::size_t>(device.compute_units, 1);
  const bool narrow =
      shape.width_tiles <= 2 && shape.window_tiles == 1 && shape.key_tiles == 1;  // 128 registers suffice
  return {.forward = trunk_tiling(shape, batch.agents, batch.rows.total(), units,
                                  narrow                   ? 16
                                  : shape.width_tiles <= 4 ? 12
                                                           : 8),
          .backward = trunk_tiling(shape, batch.agents, batch.rows.trained, units, narrow ? 16 : 8),
          .head_warps = std::max(4, share_of_unit(batch.agents * batch.rows.total() / 16, units, 8))};
}

}  // namespace barq::nn::tensor_core
