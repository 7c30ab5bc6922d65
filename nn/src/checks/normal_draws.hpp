#pragma once

#include <cstddef>
#include <vector>

#include "barq/kernels/random.hpp"

namespace barq::nn {

inline std::vector<float> normal_draws(kernels::RandomStream& random, std::size_t count) {
  std::vector<float> values(count);
  for (float& value : values) value = static_cast<float>(random.normal());
  return values;
}

}  // namespace barq::nn
