#pragma once

#include <span>

#include "barq/nn/layer_list.hpp"

namespace barq::nn {

/// Both add the layers' parameters to `layout`.
Sequence build_sequence(ParameterLayout& layout, std::span<const NamedLayer> list, Initialisation initialisation);
Sequence build_encoder(ParameterLayout& layout, const NetworkSpec& spec);

}  // namespace barq::nn
