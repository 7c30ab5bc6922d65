#include "report/thinning.hpp"

#include <algorithm>
#include <numeric>

#include "barq/kernels/error.hpp"

namespace barq::scenarios {

Thinning::Thinning(std::size_t count, std::size_t most)
    : stride_(count < 2 ? 1 : (count - 2) / (std::max<std::size_t>(most, 2) - 1) + 1) {
  if (count > 0) runs_.push_back({0, 1});
  for (std::size_t begin = 1; begin < count; begin += stride_)
    runs_.push_back({begin, std::min(begin + stride_, count)});
}

template <typename Figure>
std::vector<double> Thinning::of_each_run(std::span<const double> values, const Figure& figure) const {
  if (values.size() != (runs_.empty() ? 0 : runs_.back().end)) throw Error("the report's series differ in length");
  std::vector<double> figures;
  figures.reserve(runs_.size());
  for (const env::Range& run : runs_) figures.push_back(figure(values.subspan(run.begin, run.size())));
  return figures;
}

std::vector<double> Thinning::last(std::span<const double> values) const {
  return of_each_run(values, [](auto run) { return run.back(); });
}

std::vector<double> Thinning::lowest(std::span<const double> values) const {
  return of_each_run(values, [](auto run) { return *std::min_element(run.begin(), run.end()); });
}

std::vector<double> Thinning::highest(std::span<const double> values) const {
  return of_each_run(values, [](auto run) { return *std::max_element(run.begin(), run.end()); });
}

std::vector<double> Thinning::mean(std::span<const double> values) const {
  return of_each_run(
      values, [](auto run) { return std::accumulate(run.begin(), run.end(), 0.0) / static_cast<double>(run.size()); });
}

}  // namespace barq::scenarios
