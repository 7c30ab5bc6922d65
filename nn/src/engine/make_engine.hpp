#pragma once

#include <span>

#include "barq/nn/engine.hpp"

namespace barq::nn {

/// The tensor-core engine for the first of `budgets` of local memory that the device accepts. Failing that, the fp32
/// engine and a warning that says why.
std::unique_ptr<Engine> make_fastest_engine(const kernels::Device& device, const NetworkSpec& spec, const Batch& batch,
                                            const Weights& weights, std::span<const std::size_t> budgets,
                                            std::vector<Warning>* warnings);

}  // namespace barq::nn
