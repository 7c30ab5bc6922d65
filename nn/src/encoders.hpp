#pragma once

#include "barq/nn/core_layers.hpp"

namespace barq::nn {

/// Adds its parameters to `layout`, and throws an InputError where `spec` is not valid.
Sequence build_encoder(ParameterLayout& layout, const NetworkSpec& spec);

}  // namespace barq::nn
