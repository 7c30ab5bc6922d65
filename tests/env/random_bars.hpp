#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "barq/env/bars.hpp"
#include "barq/kernels/random.hpp"

namespace barq::test {

/// A seeded walk with five decimals, a volume and a spread, from Monday 2020-01-06 without a pause.
inline env::Bars random_bars(std::size_t count, std::uint64_t seed = 1, env::Time period = 3600) {
  kernels::RandomStream random(seed);
  env::Bars bars{.point = 1e-5};
  double close = 120'000;  // in points
  for (std::size_t bar = 0; bar < count; ++bar) {
    const double open = close + std::round(5 * random.normal());
    close = open + std::round(70 * random.normal());
    bars.time.push_back(env::make_time({2020, 1, 6}) + static_cast<env::Time>(bar) * period);
    bars.open.push_back(open / 1e5);
    bars.high.push_back((std::max(open, close) + random.below(60)) / 1e5);
    bars.low.push_back((std::min(open, close) - random.below(60)) / 1e5);
    bars.close.push_back(close / 1e5);
    bars.volume.push_back(100 + random.below(2000));
    bars.spread.push_back(1 + random.below(20));
  }
  return bars;
}

}  // namespace barq::test
