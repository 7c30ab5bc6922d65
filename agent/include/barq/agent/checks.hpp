#pragma once

#include <vector>

#include "barq/kernels/check.hpp"
#include "barq/kernels/device.hpp"

namespace barq::agent {

/// Compares the agent's kernels on `device` with double-precision arithmetic on the host.
std::vector<kernels::Check> check_kernels(const kernels::Device& device);

}  // namespace barq::agent
