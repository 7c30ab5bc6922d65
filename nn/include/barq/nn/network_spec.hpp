#pragma once

#include <cstddef>
#include <optional>
#include <vector>

namespace barq::nn {

/// `gelu` is the tanh approximation; `leaky_relu` has a slope of 0.01 below zero.
enum class Activation { relu, leaky_relu, gelu, silu, tanh, sigmoid };

/// Whether an attention block normalises each branch's input, or the sum after each branch.
enum class NormPlacement { pre, post };

/// How weight matrices start, all uniformly: within 1 / sqrt(inputs) for `fan_in`, sqrt(6 / (inputs + outputs)) for
/// `xavier` and sqrt(6 / inputs) for `he`.
enum class Initialisation { fan_in, xavier, he };

enum class LayerKind {
  dense,         ///< The same matrix on every step.
  conv,          ///< Along the steps, padded on the left so that the last output ends at the last step.
  activation,    ///< Element by element.
  layer_norm,    ///< Over the channels of each step.
  batch_norm,    ///< Over the rows and steps of each channel.
  max_pool,      ///< Windows end at the last step; older steps that fill no window are left out.
  average_pool,  ///< Likewise.
  dropout,       ///< Only in trained rows.
  positions,     ///< Adds a learned vector to each step.
  attention,     ///< A whole block: attention, then a 4x feed-forward, each with its norm and residual.
  residual,      ///< Adds its input to the output of `layers`.
  flatten,       ///< Joins all steps into one.
  last,          ///< Keeps the last step.
  gru,           ///< A gated recurrent unit, from the oldest step on.
};

/// One entry in a list of layers, which maps [steps][channels] to another such shape.
struct LayerSpec {
  LayerKind kind = LayerKind::dense;
  std::size_t width = 0;                     ///< dense, conv, gru: output channels.
  std::size_t kernel = 0;                    ///< conv, pools: steps read. In a pool, 0 means all.
  std::size_t stride = 0;                    ///< conv, pools. 0 means 1 in a conv and `kernel` in a pool.
  std::size_t dilation = 1;                  ///< conv
  std::size_t heads = 4;                     ///< attention
  double rate = 0;                           ///< dropout: the share of values set to zero.
  Activation activation = Activation::relu;  ///< activation
  std::vector<LayerSpec> layers;             ///< residual

  bool operator==(const LayerSpec&) const = default;
};

enum class EncoderKind { attention, mlp, conv, resnet, layers, gru };

/// Turns a window of steps into `width` numbers; a list of layers gives as many as its last layer does.
struct EncoderSpec {
  EncoderKind kind = EncoderKind::attention;
  std::size_t width = 32;
  std::size_t heads = 4;
  std::size_t key_size = 0;              ///< Of one head's queries, keys and values; 0 means width / heads.
  std::size_t blocks = 2;                ///< Attention blocks, convolutions, residual blocks or GRUs.
  std::vector<std::size_t> hidden{128};  ///< The mlp's layers before the one of `width`.
  std::size_t kernel = 3;                ///< Steps that a convolution of `conv` or `resnet` reads.
  bool causal = true;                    ///< Whether a step attends only to itself and earlier steps.
  NormPlacement norm = NormPlacement::pre;
  std::optional<Activation> activation;  ///< Unset: GELU in attention blocks and ReLU elsewhere.
  double dropout = 0;
  std::vector<LayerSpec> layers;  ///< For EncoderKind::layers.

  bool operator==(const EncoderSpec&) const = default;
};

/// Dense layers with ReLU between them, which read the encoding and then `side_inputs` more numbers.
struct HeadSpec {
  std::size_t side_inputs = 0;
  std::vector<std::size_t> hidden{64};
  std::size_t outputs = 0;

  bool operator==(const HeadSpec&) const = default;
};

/// A network that reads the last `window` steps of a series, with `features` numbers a step.
struct NetworkSpec {
  std::size_t window = 32;
  std::size_t features = 0;
  EncoderSpec encoder;
  HeadSpec head;
  Initialisation initialisation = Initialisation::fan_in;

  bool operator==(const NetworkSpec&) const = default;
};

}  // namespace barq::nn
