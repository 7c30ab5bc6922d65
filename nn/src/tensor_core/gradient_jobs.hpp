#pragma once

#include <array>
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

/// A layer and where its packed tiles start.
struct PlacedLayer {
  PaddedMatrix padded;
  int matrix = 0;
  int bias = 0;
};

/// Cuts layers into the jobs of gradients.cl. The cuts depend on shapes alone, so no sum's order changes with the
/// number of agents.
class GradientJobs {
 public:
  GradientJobs();

  void add_dense(const PaddedMatrix& matrix, const Records& records, const SavedOperands& saved);

  /// From the branch's input and its output's gradient alone. The stream has at most JOB_SIDE tiles.
  void add_feed_forward(const PlacedLayer& up, const PlacedLayer& down, const Records& records,
                        const SavedOperands& saved);

  /// `gain` and `bias` are among the parameters, and `sums` is where save_norm_sums writes in a record.
  void add_norm(int gain, int bias, int width_tiles, const Records& records, int sums);

  /// Writes zeros as the gradients of these parameters.
  void add_zeros(const Axis& parameters);

  /// A job for each warp of each work-group, the long ones first. Feed-forward jobs take 1 or 2 `hidden_tiles`.
  std::vector<GradientJob> by_warp(int hidden_tiles) const;
  /// The sums of squared gradients that they leave.
  int squares() const;
  const std::vector<JobTargets>& targets() const { return targets_; }

 private:
  void add(std::vector<GradientJob>& list, GradientJob job, const Records& records, const JobTargets& targets);

  std::vector<GradientJob> jobs_;
  std::array<std::vector<GradientJob>, 2> feed_forward_;  // the same work, with one hidden tile a job and with two
  std::vector<JobTargets> targets_;
};

}  // namespace barq::nn::tensor_core
