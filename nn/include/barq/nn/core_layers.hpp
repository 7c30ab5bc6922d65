#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <string>

#include "barq/nn/layer.hpp"

// Each function makes a layer for rows of shape `input` and adds its parameters to `layout` under `name`.
namespace barq::nn {

struct DenseSettings {
  std::size_t outputs = 0;
  std::optional<Activation> activation;  ///< Applied in the same launch.
  Initialisation initialisation = Initialisation::fan_in;
  bool bias = true;
};

/// The same matrix on every step: NAME.weight [inputs][outputs] and NAME.bias.
LayerPtr dense(ParameterLayout& layout, const std::string& name, Shape input, const DenseSettings& settings);

LayerPtr activation(Shape input, Activation kind);

constexpr float layer_norm_epsilon = 1e-5F;

/// Over the channels of each step: NAME.gain and NAME.bias.
LayerPtr layer_norm(ParameterLayout& layout, const std::string& name, Shape input);
LayerPtr layer_norm(ParameterLayout& layout, const std::string& name, Shape input, float epsilon);

/// Adds a learned vector to each step: NAME [steps][channels].
LayerPtr positions(ParameterLayout& layout, const std::string& name, Shape input);

/// The softmax of `value / temperature` over each run of `group` channels.
LayerPtr softmax(Shape input, std::size_t group, double temperature = 1);

/// Joins all steps into one.
LayerPtr flatten(Shape input);

/// Keeps the last step.
LayerPtr last_step(Shape input);

struct AttentionSettings {
  std::size_t heads = 4;
  std::size_t key_size = 0;  ///< Of one head's queries, keys and values; 0 means channels / heads.
  bool causal = true;
  NormPlacement norm = NormPlacement::pre;
  Activation activation = Activation::gelu;
  Initialisation initialisation = Initialisation::fan_in;
  bool last_only = false;  ///< Computes and gives only the last step.

  /// If set, makes a layer, such as dropout, that follows each of the two branches before its residual is added.
  std::function<LayerPtr(ParameterLayout&, const std::string& name, Shape)> after_branch;
};

/// Multi-head attention, then a 4x feed-forward, each with a norm and a residual:
/// NAME.{norm1,query,key_value,output,norm2,up,down}. key_value gives all keys, head by head, and then all values.
LayerPtr attention_block(ParameterLayout& layout, const std::string& name, Shape input,
                         const AttentionSettings& settings);

}  // namespace barq::nn
