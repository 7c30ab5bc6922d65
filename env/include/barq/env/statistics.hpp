#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

// Sharpe ratios here are per period, not annualised.
namespace barq::env {

struct Moments {
  std::size_t count = 0;
  double mean = 0;
  double deviation = 0;  ///< the sample's, with count - 1
  double skew = 0;
  double kurtosis = 3;  ///< raw: 3 for a normal distribution

  /// Undefined without variance.
  std::optional<double> sharpe() const { return deviation > 0 ? std::optional(mean / deviation) : std::nullopt; }
};

Moments moments_of(std::span<const double> values);

/// The confidence that the true Sharpe ratio is above `threshold`. Undefined without variance.
std::optional<double> probabilistic_sharpe(const Moments& returns, double threshold = 0);

/// The Sharpe ratio that the best of `trials` tries without skill is expected to show; 0 for one try.
double expected_best_sharpe(std::size_t trials, double sharpe_variance);

/// The probabilistic Sharpe ratio against expected_best_sharpe().
std::optional<double> deflated_sharpe(const Moments& returns, std::size_t trials, double sharpe_variance);

struct Interval {
  double low = 0;
  double high = 0;
};

/// With fewer values a resample is one or two blocks, and says nothing.
inline constexpr std::size_t fewest_resampled = 30;

/// The central 95% of the Sharpe ratio under a circular block bootstrap. The same input gives the same interval.
std::optional<Interval> sharpe_interval(std::span<const double> returns);

/// The share of block-bootstrap resamples whose mean is not above 0: a one-sided p-value. Where there is none, it
/// is the tail of a normal distribution with the resamples' spread.
double bootstrap_p_value(std::span<const double> values);

/// One stretch of a trial's returns, which is all that overfit_probability() needs of it.
struct ReturnBlock {
  double count = 0;
  double sum = 0;
  double sum_of_squares = 0;
};

inline constexpr std::size_t most_return_blocks = 16;

/// Cuts `returns` into an even number of nearly equal blocks: `blocks`, or fewer where the returns are fewer.
std::vector<ReturnBlock> return_blocks(std::span<const double> returns, std::size_t blocks = most_return_blocks);

enum class TrialScore { mean, sharpe };

/// The probability of backtest overfitting by combinatorially symmetric cross-validation: over every way to halve the
/// blocks, how often the best trial on one half is below the median on the other. At the median counts as half.
/// All trials need the same blocks. Undefined for fewer than two trials or two blocks.
std::optional<double> overfit_probability(std::span<const std::vector<ReturnBlock>> trials,
                                          TrialScore score = TrialScore::mean);

}  // namespace barq::env
