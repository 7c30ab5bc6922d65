#include "verdict/normal.hpp"

#include <algorithm>
#include <boost/math/distributions/normal.hpp>
#include <cmath>
#include <numbers>

namespace barq::env {

double normal_tail(double score) { return std::erfc(score / std::numbers::sqrt2) / 2; }

double normal_score(double tail) {
  return boost::math::quantile(boost::math::complement(boost::math::normal(), std::clamp(tail, 1e-300, 1 - 1e-15)));
}

}  // namespace barq::env
