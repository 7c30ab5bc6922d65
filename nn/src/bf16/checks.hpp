#pragma once

#include <string>
#include <vector>

#include "barq/kernels/check.hpp"
#include "barq/nn/network.hpp"

namespace barq::nn::bf16 {

/// A network's outputs, and the worst of its parameters' gradients, against the fp32 engine's. The device must have the
/// portable style.
std::vector<kernels::Check> check_network(const kernels::Device& device, const std::string& name,
                                          const Network& network, RowCounts rows);

/// Networks whose sizes cross the edges of tiles. With `wide`, their products pack their operands.
std::vector<kernels::Check> check_transformer(const kernels::Device& device, bool wide);
std::vector<kernels::Check> check_convolutions(const kernels::Device& device, bool wide);

/// The wide transformer and the narrow convolutions. Empty on a device without tensor cores.
std::vector<kernels::Check> check_engine(const kernels::Device& device);

}  // namespace barq::nn::bf16
