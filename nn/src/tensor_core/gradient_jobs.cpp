#include "tensor_core/gradient_jobs.hpp"

#include <algorithm>
#include <iterator>

#include "barq/kernels/plan.hpp"

namespace barq::nn::tensor_core {
namespace {

/// Copies `count` entries from tile `tile` on, and -1 past the end.
void copy_tiles(const Axis& axis, int tile, int count, int* to) {
  for (int i = 0; i < count; ++i) to[i] = 16 * tile + i < static_cast<int>(axis.size()) ? axis[16 * tile + i] : -1;
}

Patch patch_of(const PaddedMatrix& matrix, int input_tile, int output_tile, int output_tiles = 2) {
  Patch patch{};
  copy_tiles(matrix.rows, input_tile, 16, patch.rows);
  copy_tiles({}, 0, 32, patch.columns);
  copy_tiles(matrix.columns, output_tile, 16 * output_tiles, patch.columns);
  return patch;
}

JobTargets no_targets() {
  JobTargets targets{};
  for (auto& pair : targets.patches) std::fill_n(pair, 2, patch_of({}, 0, 0));
  copy_tiles({}, 0, 16 * JOB_SIDE, targets.biases);
  return targets;
}

}  // namespace

GradientJobs::GradientJobs() : targets_{no_targets()} {}

void GradientJobs::add(std::vector<GradientJob>& list, GradientJob job, const Records& records,
                       const JobTargets& targets) {
  constexpr int least_split_rows = 32;  // with fewer, adding the warps' parts costs more than splitting saves
  if (records.count == 0) return;
  job.inputs += records.first;
  job.gradients += records.first;
  job.step = records.tiles;
  job.rows = records.count;
  job.split = records.count >= least_split_rows || job.kind == JOB_FEED_FORWARD ? 1 : 0;
  job.targets = static_cast<int>(targets_.size());
  list.push_back(job);
  targets_.push_back(targets);
}

void GradientJobs::add_dense(const PaddedMatrix& matrix, const Records& records, const SavedOperands& saved) {
  for (int k = 0; k < matrix.input_tiles(); k += JOB_SIDE) {
    for (int n = 0; n < matrix.output_tiles(); n += JOB_SIDE) {
      JobTargets targets = no_targets();
      for (int i = 0; i < JOB_SIDE; ++i) {
        for (int pair = 0; pair < 2; ++pair) targets.patches[i][pair] = patch_of(matrix, k + i, n + 2 * pair);
      }
      if (k == 0 && saved.sums_bias) copy_tiles(matrix.bias(), n, 16 * JOB_SIDE, targets.biases);
      add(jobs_,
          {.kind = JOB_PRODUCT,
           .inputs = saved.inputs + k,
           .input_tiles = std::min<int>(JOB_SIDE, matrix.input_tiles() - k),
           .gradients = saved.gradients + n,
           .gradient_tiles = std::min<int>(JOB_SIDE, matrix.output_tiles() - n),
           .normed = saved.norm_vector >= 0 ? 1 : 0,
           .gain = saved.norm_vector + k,
           .bias = saved.norm_vector + matrix.input_tiles() + k},
          records, targets);
    }
  }
}

void GradientJobs::add_feed_forward(const PlacedLayer& up, const PlacedLayer& down, const Records& records,
                                    const SavedOperands& saved) {
  const int width_tiles = up.padded.input_tiles();
  for (const int tiles : {1, 2}) {
    for (int hidden = 0; hidden < up.padded.output_tiles(); hidden += tiles) {
      JobTargets targets = no_targets();
      for (int k = 0; k < JOB_SIDE; ++k) {
        targets.patches[k][0] = patch_of(up.padded, k, hidden, tiles);
        if (k % 2 < tiles) targets.patches[k][1] = patch_of(down.padded, hidden + k % 2, k / 2 * 2);
      }
      copy_tiles(up.padded.bias(), hidden, 16 * tiles, targets.biases);
      if (hidden % 2 == 0) copy_tiles(down.padded.bias(), hidden / 2, 16, targets.biases + 32);
      add(feed_forward_.at(tiles - 1),
          {.kind = JOB_FEED_FORWARD,
           .inputs = saved.inputs,
           .input_tiles = width_tiles,
           .gradients = saved.gradients,
           .gradient_tiles = width_tiles,
           .normed = 1,
           .gain = saved.norm_vector,
           .bias = saved.norm_vector + width_tiles,
           .up = up.matrix + hidden * width_tiles,
           .up_bias = up.bias + hidden,
           .down = down.matrix + hidden * width_tiles,
           .down_bias_tile = std::min(hidden / 2, width_tiles - 1)},
          records, targets);
    }
    // An odd count is made even by a job without targets, which keeps the squares in the same places.
    if (std::vector<GradientJob>& list = feed_forward_.front(); list.size() % 2 != 0) {
      list.push_back(list.back());
      list.back().targets = 0;
    }
  }
}

// Past the width, the sums are zeros and fall on the parameters' padding.
void GradientJobs::add_norm(int gain, int bias, int width_tiles, const Records& records, int sums) {
  for (int first = 0; first < width_tiles; first += 4) {
    PaddedMatrix places{.columns = plain_axis(16)};
    for (int w = first; w < std::min(first + 4, width_tiles); ++w)
      places.rows.insert(places.rows.end(), {gain + 16 * w, bias + 16 * w});
    JobTargets targets = no_targets();
    targets.patches[0][0] = patch_of(places, 0, 0);
    add(jobs_, {.kind = JOB_NORM, .inputs = sums + first / 4, .input_tiles = 1}, records, targets);
  }
}

void GradientJobs::add_zeros(const Axis& parameters) {
  for (int first = 0; first < tiles_of(parameters.size()); first += JOB_SIDE) {
    jobs_.push_back({.kind = JOB_PRODUCT, .targets = static_cast<int>(targets_.size())});  // a sum of no records
    copy_tiles(parameters, first, 16 * JOB_SIDE, targets_.emplace_back(no_targets()).biases);
  }
}

std::vector<GradientJob> GradientJobs::by_warp(int hidden_tiles) const {
  std::vector<GradientJob> jobs;
  int squares = 0;
  const auto add_group = [&](GradientJob job, int parts) {
    for (int warp = 0; warp < JOB_WARPS; ++warp) {
      job.squares = squares + warp;
      jobs.push_back(job);
    }
    squares += parts * JOB_WARPS;
  };
  for (const GradientJob& job : feed_forward_.at(hidden_tiles - 1)) add_group(job, hidden_tiles);
  for (const GradientJob& job : jobs_) {
    if (job.split != 0) add_group(job, 2);
  }
  const std::size_t first_alone = jobs.size();
  std::copy_if(jobs_.begin(), jobs_.end(), std::back_inserter(jobs), [](const auto& job) { return job.split == 0; });
  jobs.resize(kernels::round_up(jobs.size(), JOB_WARPS));  // spare warps have no rows, and the first targets
  for (std::size_t index = first_alone; index < jobs.size(); ++index, squares += 2) jobs[index].squares = squares;
  return jobs;
}

int GradientJobs::squares() const { return 2 * static_cast<int>(by_warp(2).size()); }

}  // namespace barq::nn::tensor_core
