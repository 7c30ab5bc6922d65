#pragma once

#include <vector>

#include "nn/tensor_core/gradient_job.h"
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
  int norm_vector = -1;   ///< Set when the inputs are a norm's standardised values, to which this gain and bias apply.
  bool sums_bias = true;  ///< Otherwise another job must write the bias's gradient.
};

/// From this many records on, a group's warps share a job. With fewer, adding their parts costs more than it saves.
constexpr int least_split_records = 32;

/// The tiles that feed_forward_sums.cl leaves for each tile of a layer's outputs: its sums in fp32, and their totals.
inline int part_pitch(const PaddedMatrix& matrix) { return 2 * matrix.input_tiles() + 1; }

/// Cuts layers into the jobs of gradients.cl. The cuts depend on shapes alone, so no sum's order changes with the
/// number of agents.
class GradientJobs {
 public:
  GradientJobs();

  void add_dense(const PaddedMatrix& matrix, const Records& records, const SavedOperands& saved);

  /// The same jobs for a layer whose sums are already made, from `place` on in a record for each of JOB_WARPS `parts`.
  void add_summed(const PaddedMatrix& matrix, const Records& parts, int place, int norm_vector = -1);

  /// `gain` and `bias` are among the parameters, and `sums` is where save_norm_sums writes in a record.
  void add_norm(int gain, int bias, int width_tiles, const Records& records, int sums);

  /// Writes zeros as the gradients of these parameters.
  void add_zeros(const Axis& parameters);

  /// A job for each warp of each work-group, the long ones first.
  std::vector<GradientJob> by_warp() const;
  const std::vector<JobTargets>& targets() const { return targets_; }

 private:
  void add(GradientJob job, const Records& records, const JobTargets& targets);

  std::vector<GradientJob> jobs_;
  std::vector<JobTargets> targets_;
};

}  // namespace barq::nn::tensor_core
