#pragma once

#include <optional>
#include <string>

#include "barq/nn/network_spec.hpp"

namespace barq::nn::tensor_core {

/// A network's sizes in tiles of 16.
struct FusedShape {
  explicit FusedShape(const NetworkSpec& spec);

  int blocks = 0;  ///< 0 for the mlp.
  int window_tiles = 0;
  int feature_tiles = 0;
  int width_tiles = 0;
  int side_tiles = 0;
  int hidden_tiles = 0;  ///< Of a block's feed-forward.
  int key_size = 0;
  int padded_key_size = 0;  ///< 8, or a multiple of 16.
  int key_tiles = 0;        ///< Of a group of heads.
  int mixed_tiles = 0;      ///< Of all heads.
  int dense_tiles = 0;      ///< The widest hidden layer or encoding of the mlp and the head.
};

/// Why the tensor-core kernels cannot compute this network, if they cannot.
std::optional<std::string> shape_objection(const NetworkSpec& spec);

}  // namespace barq::nn::tensor_core
