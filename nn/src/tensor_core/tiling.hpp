#pragma once

#include <cstddef>

#include "barq/kernels/device.hpp"
#include "barq/nn/batch.hpp"
#include "tensor_core/shape.hpp"

namespace barq::nn::tensor_core {

/// How a trunk kernel spreads windows over warps.
struct TrunkTiling {
  int row_tiles = 1;  ///< Of a window, in one warp.
  int windows = 1;    ///< At a time in one work-group.
  std::size_t groups = 1;
};

/// These change the speed and never the numbers.
struct Tiling {
  TrunkTiling forward;
  TrunkTiling backward;
  int head_warps = 1;
};

Tiling choose_tiling(const Shape& shape, const Batch& batch, const kernels::DeviceInfo& device);

}  // namespace barq::nn::tensor_core
