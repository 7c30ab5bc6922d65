#include "verdict/ranks.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

namespace barq::env {

std::vector<double> unit_ranks(std::span<const double> values) {
  std::vector<std::pair<double, std::size_t>> order;
  order.reserve(values.size());
  for (const double value : values) order.emplace_back(value, order.size());
  std::sort(order.begin(), order.end());
  std::vector<double> ranks(order.size());
  for (std::size_t first = 0, end = 0; first < order.size(); first = end) {
    while (end < order.size() && order[end].first == order[first].first) ++end;
    const double rank = static_cast<double>(first + end) - static_cast<double>(order.size());
    for (std::size_t index = first; index < end; ++index) ranks[order[index].second] = rank;
  }
  const double length = std::sqrt(std::inner_product(ranks.begin(), ranks.end(), ranks.begin(), 0.0));
  for (double& rank : ranks) rank /= std::max(length, 1.0);
  return ranks;
}

}  // namespace barq::env
