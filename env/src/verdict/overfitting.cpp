#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "barq/env/statistics.hpp"
#include "barq/kernels/error.hpp"

namespace barq::env {
namespace {

ReturnBlock joined(const ReturnBlock& first, const ReturnBlock& second) {
  return {first.count + second.count, first.sum + second.sum, first.sum_of_squares + second.sum_of_squares};
}

/// [subset][trial]: the sums over each subset of `count` blocks, starting at `first`. Any choice among all the blocks
/// is then one subset of their early half joined with one of their late half.
std::vector<ReturnBlock> subset_sums(std::span<const std::vector<ReturnBlock>> trials, std::size_t first,
                                     std::size_t count) {
  std::vector<ReturnBlock> sums(trials.size() << count);
  for (std::size_t subset = 1; subset < std::size_t{1} << count; ++subset) {
    const std::size_t block = first + std::countr_zero(subset);
    const std::size_t rest = subset & (subset - 1);
    for (std::size_t trial = 0; trial < trials.size(); ++trial) {
      sums[subset * trials.size() + trial] = joined(sums[rest * trials.size() + trial], trials[trial][block]);
    }
  }
  return sums;
}

double trial_score(const ReturnBlock& returns, TrialScore score) {
  const double mean = returns.count > 0 ? returns.sum / returns.count : 0;
  if (score == TrialScore::mean) return mean;
  const double variance = returns.sum_of_squares / returns.count - mean * mean;
  return variance > 0 ? mean / std::sqrt(variance) : 0;
}

/// 1 if the best trial by `chosen_on` is below the median by `tested_on`, a half at it, and 0 above it. Tied trials
/// share a middle rank.
double choice_failure(std::span<const double> chosen_on, std::span<const double> tested_on) {
  const double result = tested_on[std::max_element(chosen_on.begin(), chosen_on.end()) - chosen_on.begin()];
  std::ptrdiff_t lead = 0;
  for (const double other : tested_on) lead += (other < result ? 1 : 0) - (other > result ? 1 : 0);
  if (lead == 0) return 0.5;
  return lead < 0 ? 1 : 0;
}

}  // namespace

std::vector<ReturnBlock> return_blocks(std::span<const double> returns, std::size_t blocks) {
  std::vector<ReturnBlock> result(std::min({blocks, most_return_blocks, returns.size()}) / 2 * 2);
  if (result.empty()) return result;
  for (std::size_t row = 0; row < returns.size(); ++row) {
    ReturnBlock& block = result[row * result.size() / returns.size()];
    block = joined(block, {1, returns[row], returns[row] * returns[row]});
  }
  return result;
}

std::optional<double> overfit_probability(std::span<const std::vector<ReturnBlock>> trials, TrialScore score) {
  if (trials.size() < 2) return std::nullopt;
  const std::size_t blocks = trials.front().size();
  for (const std::vector<ReturnBlock>& trial : trials) {
    if (trial.size() != blocks || blocks % 2 != 0 || blocks > most_return_blocks) {
      throw InputError(
          fmt::format("trials have {} and {} blocks of returns: give each the same even number, at most {}", blocks,
                      trial.size(), most_return_blocks));
    }
  }
  if (blocks == 0) return std::nullopt;

  const std::size_t half = blocks / 2;
  const std::vector<ReturnBlock> early = subset_sums(trials, 0, half);
  const std::vector<ReturnBlock> late = subset_sums(trials, half, half);
  const auto score_trials = [&](std::size_t subset, std::vector<double>& scores) {
    const std::size_t early_row = subset % (std::size_t{1} << half) * trials.size();
    const std::size_t late_row = (subset >> half) * trials.size();
    for (std::size_t trial = 0; trial < trials.size(); ++trial) {
      scores[trial] = trial_score(joined(early[early_row + trial], late[late_row + trial]), score);
    }
  };

  // The subsets without the last block, each with its complement, are all the ways to halve the blocks.
  const std::size_t everything = (std::size_t{1} << blocks) - 1;
  std::vector<double> inside(trials.size());
  std::vector<double> outside(trials.size());
  double choices = 0;
  double failures = 0;
  for (std::size_t subset = 0; subset <= everything / 2; ++subset) {
    if (static_cast<std::size_t>(std::popcount(subset)) != half) continue;
    score_trials(subset, inside);
    score_trials(everything ^ subset, outside);
    choices += 2;
    failures += choice_failure(inside, outside) + choice_failure(outside, inside);
  }
  return failures / choices;
}

}  // namespace barq::env
