#pragma once

#include "barq/nn/core_layers.hpp"

namespace barq::nn {

/// Each adds its parameters to `layout` and throws an InputError where `spec` is not valid for it.
Sequence build_encoder(ParameterLayout& layout, const NetworkSpec& spec);

/// With `all_steps`, it gives [window][width] and not only the last step. The parameters are the same.
Sequence attention_encoder(ParameterLayout& layout, const NetworkSpec& spec, bool all_steps = false);
Sequence mlp_encoder(ParameterLayout& layout, const NetworkSpec& spec);

}  // namespace barq::nn
