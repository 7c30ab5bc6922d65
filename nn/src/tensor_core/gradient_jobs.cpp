#include "tensor_core/gradient_jobs.hpp"

#include <algorithm>
#include <iterator>

#include "barq/kernels/plan.hpp"

namespace barq::nn::tensor_core {

void GradientJobs::add(const PaddedMatrix& matrix, const Records& records, const SavedOperands& saved) {
  constexpr int side = 4;
  constexpr int least_split_rows = 32;  // with fewer, adding the warps' parts costs more than splitting saves
  if (records.count == 0) return;
  for (int k = 0; k < matrix.input_tiles; k += side) {
    for (int n = 0; n < matrix.output_tiles(); n += side) {
      const bool normed = saved.norm_vector >= 0;
      const GradientJob job{.inputs = records.first + saved.inputs + k,
                            .input_tiles = std::min(side, matrix.input_tiles - k),
                            .gradients = records.first + saved.gradients + n,
                            .gradient_tiles = std::min(side, matrix.output_tiles() - n),
                            .step = records.tiles,
                            .rows = records.count,
                            .gain = normed ? saved.norm_vector + k : -1,
                            .bias = normed ? saved.norm_vector + matrix.input_tiles + k : -1,
                            .targets = static_cast<std::int32_t>(targets_.size()),
                            .split = records.count >= least_split_rows ? 1 : 0};
      add_targets(matrix, job, k, n);
      if (std::any_of(targets_.begin() + job.targets, targets_.end(), [](int target) { return target >= 0; })) {
        jobs_.push_back(job);
      } else {
        targets_.resize(job.targets);
      }
    }
  }
}

void GradientJobs::add_targets(const PaddedMatrix& matrix, const GradientJob& job, int first_input, int first_output) {
  for (int n = first_output; n < first_output + job.gradient_tiles; ++n) {
    // Of the jobs that share these outputs, the one that starts at the same tile, or else the last, writes their bias.
    const bool owns_bias = first_input == std::min(first_output, (matrix.input_tiles - 1) / 4 * 4);
    for (int row = 0; row < 2; ++row) {
      for (int lane = 0; lane < 32; ++lane) {
        targets_.push_back(owns_bias && lane % 4 == 0 ? matrix.bias[16 * n + 8 * row + lane / 4] : -1);
      }
    }
    for (int k = first_input; k < first_input + job.input_tiles; ++k) {
      for (int i = 0; i < 8; ++i) {
        for (int lane = 0; lane < 32; ++lane) {
          const int output = 16 * n + lane / 4 + 8 * (i / 2 % 2);
          targets_.push_back(matrix.weight(16 * k + 2 * (lane % 4) + i % 2 + 8 * (i / 4), output));
        }
      }
    }
  }
}

std::vector<GradientJob> GradientJobs::by_warp() const {
  std::vector<GradientJob> jobs;
  for (const GradientJob& job : jobs_) {
    if (job.split != 0) jobs.insert(jobs.end(), warps_per_group, job);
  }
  std::copy_if(jobs_.begin(), jobs_.end(), std::back_inserter(jobs), [](const auto& job) { return job.split == 0; });
  jobs.resize(kernels::round_up(jobs.size(), warps_per_group));
  return jobs;
}

}  // namespace barq::nn::tensor_core
