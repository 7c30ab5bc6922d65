#include "tensor_core/gradient_jobs.hpp"

#include <algorithm>
#include <iterator>
#include <span>

#include "barq/kernels/plan.hpp"

namespace barq::nn::tensor_core {
namespace {

/// For the JOB_SIDE tiles from each of these on. Past an axis's end there are none.
JobTargets targets_of(const Axis& rows, int input_tile, const Axis& columns, const Axis& biases, int output_tile) {
  const auto entry = [](const Axis& axis, int at) { return at < static_cast<int>(axis.size()) ? axis[at] : -1; };
  JobTargets targets{};
  for (int i = 0; i < 16 * JOB_SIDE; ++i) {
    targets.rows[i] = entry(rows, 16 * input_tile + position_of(i));
    targets.columns[i] = entry(columns, 16 * output_tile + position_of(i));
    targets.biases[i] = entry(biases, 16 * output_tile + position_of(i));
  }
  return targets;
}

}  // namespace

GradientJobs::GradientJobs() : targets_{targets_of({}, 0, {}, {}, 0)} {}

void GradientJobs::add(GradientJob job, const Records& records, const JobTargets& targets) {
  if (records.count == 0) return;
  job.inputs += records.first;
  job.gradients += records.first;
  job.step = records.tiles;
  job.rows = records.count;
  job.split = records.count >= least_split_records ? 1 : 0;
  job.targets = static_cast<int>(targets_.size());
  jobs_.push_back(job);
  targets_.push_back(targets);
}

void GradientJobs::add_dense(const PaddedMatrix& matrix, const Records& records, const SavedOperands& saved) {
  for (int k = 0; k < matrix.input_tiles(); k += JOB_SIDE) {
    for (int n = 0; n < matrix.output_tiles(); n += JOB_SIDE) {
      const Axis biases = k == 0 && saved.sums_bias ? matrix.bias() : Axis();
      add({.kind = JOB_PRODUCT,
           .inputs = saved.inputs + k,
           .input_tiles = std::min<int>(JOB_SIDE, matrix.input_tiles() - k),
           .gradients = saved.gradients + n,
           .gradient_tiles = std::min<int>(JOB_SIDE, matrix.output_tiles() - n),
           .normed = saved.norm_vector >= 0 ? 1 : 0,
           .gain = saved.norm_vector + k,
           .bias = saved.norm_vector + matrix.input_tiles() + k},
          records, targets_of(matrix.rows, k, matrix.columns, biases, n));
    }
  }
}

void GradientJobs::add_summed(const PaddedMatrix& matrix, const Records& parts, int place, int norm_vector) {
  const std::size_t first = jobs_.size();
  add_dense(matrix, parts, {.norm_vector = norm_vector});
  for (GradientJob& job : std::span(jobs_).subspan(first)) {
    const int input_tile = job.inputs - parts.first;
    const int row = parts.first + place + (job.gradients - parts.first) * part_pitch(matrix);
    job.kind = JOB_PARTS;
    job.split = 1;
    job.pitch = part_pitch(matrix);
    job.inputs = row + 2 * input_tile;
    job.gradients = row + job.pitch - 1;
  }
}

// Past the width, the sums are zeros and fall on the parameters' padding.
void GradientJobs::add_norm(int gain, int bias, int width_tiles, const Records& records, int sums) {
  for (int first = 0; first < width_tiles; first += 4) {
    Axis columns;
    for (int w = first; w < std::min(first + 4, width_tiles); ++w)
      columns.insert(columns.end(), {gain + 16 * w, bias + 16 * w});
    add({.kind = JOB_NORM, .inputs = sums + first / 4, .input_tiles = 1, .gradient_tiles = 1}, records,
        targets_of(plain_axis(16), 0, columns, {}, 0));
  }
}

void GradientJobs::add_zeros(const Axis& parameters) {
  for (int first = 0; first < tiles_of(parameters.size()); first += JOB_SIDE) {
    jobs_.push_back({.kind = JOB_PRODUCT, .targets = static_cast<int>(targets_.size())});  // a sum of no records
    targets_.push_back(targets_of({}, 0, {}, parameters, first));
  }
}

std::vector<GradientJob> GradientJobs::by_warp() const {
  std::vector<GradientJob> jobs;
  for (const GradientJob& job : jobs_) jobs.insert(jobs.end(), job.split != 0 ? JOB_WARPS : 0, job);
  std::copy_if(jobs_.begin(), jobs_.end(), std::back_inserter(jobs), [](const auto& job) { return job.split == 0; });
  jobs.resize(kernels::round_up(jobs.size(), JOB_WARPS));  // spare warps have no rows, and the first targets
  return jobs;
}

}  // namespace barq::nn::tensor_core
