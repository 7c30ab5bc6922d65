#pragma once

#include <cstddef>
#include <string>

#include "barq/nn/core_layers.hpp"

// Layers beyond those that an attention network needs. Each function makes one for rows of shape `input`, adds its
// parameters to `layout` under `name`, and throws an InputError for settings that do not fit the shape.
namespace barq::nn {

/// The steps that each output of a convolution or a pool reads.
struct Taps {
  std::size_t kernel = 3;
  std::size_t stride = 1;
  std::size_t dilation = 1;
};

/// A causal convolution with ceil(steps / stride) outputs, the last of which ends at the last step. Steps before the
/// first read as zero. NAME.weight is [kernel * channels][outputs], oldest tap first, and NAME.bias [outputs].
LayerPtr conv(ParameterLayout& layout, const std::string& name, Shape input, const Taps& taps,
              const DenseSettings& settings);

/// Pools with (steps - kernel) / stride + 1 outputs, the last of which ends at the last step. There is no padding.
/// Among equal values, max_pool passes the gradient to the oldest.
LayerPtr max_pool(Shape input, std::size_t kernel, std::size_t stride);
LayerPtr average_pool(Shape input, std::size_t kernel, std::size_t stride);

constexpr float batch_norm_epsilon = 1e-5F;
constexpr float batch_norm_momentum = 0.1F;

/// (x - mean) / sqrt(variance + epsilon) * NAME.gain + NAME.bias for each channel. Trained rows use their own mean and
/// variance over rows and steps. Other rows use the running NAME.mean and NAME.variance, which each update moves toward
/// the trained rows' mean and unbiased variance by the momentum.
LayerPtr batch_norm(ParameterLayout& layout, const std::string& name, Shape input);

/// In trained rows, sets a share `rate` of the values to zero and scales the rest by 1 / (1 - rate). The mask is a
/// function of NAME.key, drawn from the agent's seed, and NAME.count, which each update advances.
LayerPtr dropout(ParameterLayout& layout, const std::string& name, Shape input, double rate);

/// Reads each input value as a token from 0 to tokens - 1 and gives its row of NAME [tokens][width], or zeros for any
/// other value: [steps][channels * width]. It must be a network's first layer.
LayerPtr embedding(ParameterLayout& layout, const std::string& name, Shape input, std::size_t tokens,
                   std::size_t width);

/// The input plus what `body` makes of it.
LayerPtr residual(Sequence body);

/// The sum of what `body` and `shortcut` make of the input, for a body that changes the shape.
LayerPtr residual(Sequence body, Sequence shortcut);

/// Gradient checkpointing: training keeps only the input of `body`, and passes it through again for the backward pass.
LayerPtr checkpointed(Sequence body);

/// A gated recurrent unit as PyTorch defines it, from a state of zeros: [steps][width]. NAME.input and NAME.state are
/// like dense layers whose outputs are the reset gate's, the update gate's and the candidate's.
LayerPtr gru(ParameterLayout& layout, const std::string& name, Shape input, std::size_t width,
             Initialisation initialisation = Initialisation::fan_in);

}  // namespace barq::nn
