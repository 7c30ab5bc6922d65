#pragma once

#include <vector>

#include "barq/kernels/check.hpp"
#include "barq/kernels/device.hpp"

namespace barq::nn {

/// Compares the network kernels of the device's style with double-precision arithmetic on the host.
std::vector<kernels::Check> check_kernels(const kernels::Device& device);

}  // namespace barq::nn
