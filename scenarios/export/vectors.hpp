#pragma once

#include <string>

#include "barq/agent/model.hpp"
#include "barq/kernels/device.hpp"

namespace barq::scenarios {

/// JSON of a few decisions at the end of `bars`: the bars that they read, the ONNX model's inputs, and the outputs as
/// barq computes them. Throws an InputError for too few bars.
std::string worked_vectors(const kernels::Device& device, const agent::Model& model, const env::Bars& bars);

/// Just enough bars for worked_vectors(), from a random walk, with the extra columns that the model reads.
env::Bars made_up_bars(const agent::Model& model);

}  // namespace barq::scenarios
