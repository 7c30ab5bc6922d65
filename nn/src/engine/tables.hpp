#pragma once

#include <array>
#include <cstdint>

#include "engine/graph.hpp"

// The structs of nn/engine/ops.cl.
namespace barq::nn {

struct DeviceOperand {
  Space space = Space::none;
  std::int32_t offset = 0;
  std::int32_t agent_stride = 0;
  std::int32_t row_stride = 0;
  std::int32_t part_stride = 0;
  std::int32_t shared_size = 0;
};

struct DeviceOp {
  OpKind kind = OpKind::custom;
  std::int32_t rows = 0;
  std::int32_t steps = 0;
  std::int32_t channels = 0;
  std::int32_t width = 0;
  std::int32_t span = 0;
  std::int32_t heads = 0;
  std::int32_t option = 0;
  float scale = 0;
  std::array<DeviceOperand, 5> in;
  std::array<DeviceOperand, 3> out;
};

struct DeviceJob {
  std::int32_t tasks_end = 0;
  std::int32_t first_op = 0;
  std::int32_t op_count = 0;
  std::int32_t task_size = 0;
  std::int32_t chunk_rows = 0;
};

}  // namespace barq::nn
