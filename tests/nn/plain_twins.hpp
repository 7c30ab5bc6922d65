#pragma once

#include <string>

#include "barq/nn/image_layers.hpp"
#include "barq/nn/transformer_layers.hpp"
#include "checks/plain_network.hpp"

// The forward passes of image_layers.hpp and transformer_layers.hpp on the host, in double precision.
namespace barq::nn::plain {

Rows conv_2d(const Rows& input, const Arena& arena, const std::string& name, ImageShape image, const ImageTaps& taps);
Rows pool_2d(const Rows& input, ImageShape image, const ImageTaps& taps, bool largest);
Rows rms_norm(Rows rows, const Arena& arena, const std::string& name, double epsilon);
Rows gated_feed_forward(const Rows& input, const Arena& arena, const std::string& name, Activation kind);
Rows tied_dense(const Rows& input, const Arena& arena, const std::string& table);
Rows learned_positions(Rows rows, const Arena& arena, const std::string& name);

/// `settings` must name the key heads and the key size.
Rows grouped_attention(const Rows& input, const Arena& arena, const std::string& name,
                       const SelfAttentionSettings& settings);

}  // namespace barq::nn::plain
