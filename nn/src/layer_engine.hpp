#pragma once

#include <memory>

#include "barq/nn/engine.hpp"

namespace barq::nn {

/// The fp32 engine that runs any network layer by layer, in the device's style.
std::unique_ptr<Engine> make_layer_engine(const kernels::Device& device, const NetworkSpec& spec, const Batch& batch,
                                          const Weights& weights);

}  // namespace barq::nn
