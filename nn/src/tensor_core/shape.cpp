#include "tensor_core/shape.hpp"

#include <algorithm>

#include "tensor_core/axis.hpp"

namespace barq::nn::tensor_core {

FusedShape::FusedShape(const NetworkSpec& spec)
    : window_tiles(tiles_of(spec.window)),
      feature_tiles(tiles_of(spec.features)),
      width_tiles(tiles_of(spec.encoder.width)),
      side_tiles(tiles_of(spec.head.side_inputs)),
      dense_tiles(width_tiles + side_tiles) {
  const EncoderSpec& encoder = spec.encoder;
  for (const std::size_t width : spec.head.hidden) dense_tiles = std::max(dense_tiles, tiles_of(width));
  if (encoder.kind == EncoderKind::mlp) {
    for (const std::size_t width : encoder.hidden) dense_tiles = std::max(dense_tiles, tiles_of(width));
    return;
  }
  blocks = static_cast<int>(encoder.blocks);
  hidden_tiles = tiles_of(4 * encoder.width);
  key_size = static_cast<int>(encoder.key_size > 0 ? encoder.key_size : encoder.width / encoder.heads);
  key_tiles = tiles_of(key_size);
  padded_key_size = key_size <= 8 ? 8 : 16 * key_tiles;
  mixed_tiles = tiles_of(encoder.heads * padded_key_size);
}

std::optional<std::string> shape_objection(const NetworkSpec& spec) {
  const EncoderSpec& encoder = spec.encoder;
  const bool attention = encoder.kind == EncoderKind::attention;
  if (!attention && encoder.kind != EncoderKind::mlp) return "they serve the attention and mlp encoders";

  // Built from the sizes alone, so that any other setting, also one added later, is noticed.
  EncoderSpec plain{.kind = encoder.kind,
                    .width = encoder.width,
                    .heads = encoder.heads,
                    .key_size = encoder.key_size,
                    .blocks = encoder.blocks,
                    .hidden = encoder.hidden,
                    .kernel = encoder.kernel};
  if (attention) plain.dropout = encoder.dropout;
  if (encoder.activation) plain.activation = attention ? Activation::gelu : Activation::relu;
  const HeadSpec plain_head{
      .side_inputs = spec.head.side_inputs, .hidden = spec.head.hidden, .outputs = spec.head.outputs};
  if (encoder != plain || spec.head != plain_head || spec.head.hidden.empty()) {
    return "they serve causal pre-norm blocks with GELU, mlps with ReLU and no dropout, and a head with a hidden layer";
  }

  const FusedShape shape(spec);
  if (shape.dense_tiles > 32) return "they serve dense layers of at most 512 units";
  if (!attention) return shape.width_tiles > 16 ? std::optional("they serve mlps of width 256 at most") : std::nullopt;
  if (shape.blocks == 0 || shape.window_tiles > 8 || shape.width_tiles > 8 || shape.key_tiles > 8) {
    return "they serve at least one block, and windows, widths and keys of 128 at most";
  }
  return std::nullopt;
}

}  // namespace barq::nn::tensor_core
