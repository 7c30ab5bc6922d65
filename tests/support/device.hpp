#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "barq/kernels/device.hpp"

namespace barq::test {

/// The device named by $BARQ_TEST_DEVICE, else the best one, opened once so that tests share built programs.
kernels::Device device();

/// The same device running the given style of kernels.
kernels::Device device(kernels::KernelStyle style);

std::vector<float> normal_values(std::size_t count, std::uint64_t seed, double scale = 1);

}  // namespace barq::test
