#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "barq/env/bars.hpp"

namespace barq::scenarios {

/// Cuts a series into at most `most` runs of equal length, so that a page's size does not grow with the bars. The first
/// value is a run of its own, and the last run ends at the last value.
class Thinning {
 public:
  Thinning(std::size_t count, std::size_t most);

  const std::vector<env::Range>& runs() const { return runs_; }

  /// Values in a full run; 1 when nothing is left out.
  std::size_t stride() const { return stride_; }

  /// One figure of each run. `values` has the series' count.
  std::vector<double> last(std::span<const double> values) const;
  std::vector<double> lowest(std::span<const double> values) const;
  std::vector<double> highest(std::span<const double> values) const;
  std::vector<double> mean(std::span<const double> values) const;

 private:
  template <typename Figure>
  std::vector<double> of_each_run(std::span<const double> values, const Figure& figure) const;

  std::size_t stride_;
  std::vector<env::Range> runs_;
};

}  // namespace barq::scenarios
