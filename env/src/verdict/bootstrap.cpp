#include <algorithm>
#include <cmath>

#include "barq/env/statistics.hpp"
#include "barq/kernels/random.hpp"
#include "verdict/normal.hpp"

namespace barq::env {
namespace {

constexpr std::size_t resample_count = 1999;
constexpr std::uint32_t bootstrap_purpose = 0x424F4F54;

struct RunningSums {
  double values = 0;
  double squares = 0;
};

/// The sums of each circular block-bootstrap resample. With running sums a block costs the same at any length, and
/// there are at most 1,000 blocks, so the time hardly grows with the number of values.
std::vector<RunningSums> resampled_sums(std::span<const double> values) {
  const std::size_t size = values.size();
  const auto cube_root = static_cast<std::size_t>(std::ceil(std::cbrt(static_cast<double>(size))));
  const std::size_t block = std::min(size, std::max(2 * cube_root, (size + 999) / 1000));

  std::vector<RunningSums> before(size + block + 1);
  for (std::size_t i = 0; i < size + block; ++i) {
    const double value = values[i < size ? i : i - size];
    before[i + 1] = {before[i].values + value, before[i].squares + value * value};
  }

  kernels::RandomStream random(0, bootstrap_purpose);
  std::vector<RunningSums> resamples(resample_count);
  for (RunningSums& sums : resamples) {
    for (std::size_t taken = 0; taken < size; taken += block) {
      const std::size_t first = random.below(static_cast<std::uint32_t>(size));
      const std::size_t last = first + std::min(block, size - taken);
      sums.values += before[last].values - before[first].values;
      sums.squares += before[last].squares - before[first].squares;
    }
  }
  return resamples;
}

}  // namespace

std::optional<Interval> sharpe_interval(std::span<const double> returns) {
  if (returns.size() < fewest_resampled || !moments_of(returns).sharpe()) return std::nullopt;
  const auto count = static_cast<double>(returns.size());
  std::vector<double> ratios;
  for (const RunningSums& sums : resampled_sums(returns)) {
    const double mean = sums.values / count;
    const double variance = (sums.squares - count * mean * mean) / (count - 1);
    ratios.push_back(variance > 0 ? mean / std::sqrt(variance) : 0);
  }
  std::sort(ratios.begin(), ratios.end());
  constexpr std::size_t outside = (resample_count + 1) / 40;
  return Interval{ratios[outside - 1], ratios[resample_count - outside]};
}

double bootstrap_p_value(std::span<const double> values) {
  if (values.size() < fewest_resampled) return 1;
  const std::vector<RunningSums> resamples = resampled_sums(values);
  const auto not_above =
      std::count_if(resamples.begin(), resamples.end(), [](const RunningSums& sums) { return sums.values <= 0; });
  const double counted = static_cast<double>(not_above + 1) / (resample_count + 1);
  if (not_above > 0) return counted;

  // After many trials a test needs a smaller p-value than the resamples can count.
  std::vector<double> totals;
  totals.reserve(resamples.size());
  for (const RunningSums& sums : resamples) totals.push_back(sums.values);
  const std::optional<double> errors = moments_of(totals).sharpe();
  return errors ? std::min(counted, normal_tail(*errors)) : 0;
}

}  // namespace barq::env
