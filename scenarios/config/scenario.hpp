#pragma once

#include <cstddef>
#include <cstdint>

namespace barq::scenarios {

/// Everything that a scenario file says.
struct Scenario {
  std::uint64_t seed = 1;
  std::size_t seeds = 4;

  bool operator==(const Scenario&) const = default;
};

}  // namespace barq::scenarios
