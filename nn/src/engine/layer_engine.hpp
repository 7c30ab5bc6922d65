#pragma once

#include <memory>

#include "barq/nn/network.hpp"

namespace barq::nn {

/// The fp32 engine that runs any network layer by layer, in the device's style.
std::unique_ptr<Engine> make_layer_engine(const kernels::Device& device, const NetworkSpec& spec, const Batch& batch,
                                          const Weights& weights);

/// `overrides` replace the defines that the engine chooses for the device, so that tests reach every variant.
/// Precision::bf16 needs the portable style.
std::unique_ptr<Engine> make_layer_engine(const kernels::Device& device, const Network& network, const Batch& batch,
                                          const Weights& weights, const kernels::Defines& overrides,
                                          Precision precision = Precision::fp32);

}  // namespace barq::nn
