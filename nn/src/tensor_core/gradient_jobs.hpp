#pragma once

#include <cstdint>
#include <vector>

#include "tensor_core/packing.hpp"

namespace barq::nn::tensor_core {

/// Equal records among an agent's saved tiles, one for each 16 rows.
struct Records {
  int first = 0;
  int tiles = 0;  ///< In each.
  int count = 0;

  int end() const { return first + tiles * count; }
};

/// Where a layer's inputs and its outputs' gradients lie within each record.
struct SavedOperands {
  int inputs = 0;
  int gradients = 0;
  int norm_vector = -1;  ///< Set when the inputs are a norm's standardised values, to which this gain and bias apply.
};

/// Mirrors Job in gradients.cl.
struct GradientJob {
  std::int32_t inputs = 0;
  std::int32_t input_tiles = 0;
  std::int32_t gradients = 0;
  std::int32_t gradient_tiles = 0;
  std::int32_t step = 0;
  std::int32_t rows = 0;
  std::int32_t gain = -1;
  std::int32_t bias = -1;
  std::int32_t targets = 0;
  std::int32_t split = 0;
};

/// Cuts layers into the jobs of gradients.cl. The cuts depend on shapes alone, so no sum's order changes with the
/// number of agents.
class GradientJobs {
 public:
  static constexpr std::size_t warps_per_group = 8;

  void add(const PaddedMatrix& matrix, const Records& records, const SavedOperands& saved);

  /// A job for each warp of each work-group, the long ones first.
  std::vector<GradientJob> by_warp() const;
  const std::vector<std::int32_t>& targets() const { return targets_; }

 private:
  void add_targets(const PaddedMatrix& matrix, const GradientJob& job, int first_input, int first_output);

  std::vector<GradientJob> jobs_;
  std::vector<std::int32_t> targets_;
};

}  // namespace barq::nn::tensor_core
