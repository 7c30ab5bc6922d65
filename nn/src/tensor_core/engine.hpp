#pragma once

#include <memory>
#include <span>

#include "barq/kernels/check.hpp"
#include "barq/nn/engine.hpp"
#include "tensor_core/tiling.hpp"

namespace barq::nn::tensor_core {

/// Whether the device has the instructions. On any other, the functions below emulate them, which is slow.
bool has_tensor_cores(const kernels::DeviceInfo& device);

/// One small product through the instructions, against the host's.
kernels::Check check_instructions(const kernels::Device& device);

/// Throws Error if that product is wrong. A dry run only names its program, so that it is built ahead.
void require_instructions(const kernels::Device& device);

/// The engine with bf16 products and fp32 sums. `spec` must have no shape_objection. Throws Error if the device refuses
/// a kernel.
std::unique_ptr<Engine> make_engine(const kernels::Device& device, const NetworkSpec& spec, const Batch& batch,
                                    const Weights& weights, const Tiling& tiling);

/// The same with the tiling for the first of `budgets` of local memory that the device accepts, and for this
/// many `compute_units`.
std::unique_ptr<Engine> make_engine(const kernels::Device& device, const NetworkSpec& spec, const Batch& batch,
                                    const Weights& weights, std::span<const std::size_t> budgets,
                                    std::size_t compute_units);

}  // namespace barq::nn::tensor_core
