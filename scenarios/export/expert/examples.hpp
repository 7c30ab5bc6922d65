#pragma once

#include <string>

#include "barq/agent/model.hpp"
#include "barq/kernels/device.hpp"

namespace barq::scenarios {

/// MQL5 arrays of a few decisions on made-up bars: the inputs of bar_graph(), and the outputs as barq computes them.
std::string expert_examples(const kernels::Device& device, const agent::Model& model, const env::RewardRules& reward);

}  // namespace barq::scenarios
