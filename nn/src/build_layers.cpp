#include <algorithm>
#include <optional>
#include <span>
#include <utility>

#include "barq/nn/layer_list.hpp"
#include "barq/nn/layers.hpp"
#include "encoders.hpp"

namespace barq::nn {
namespace {

/// Makes layers from a list, and joins neighbours that one layer computes faster.
struct LayerBuilder {
  ParameterLayout& layout;
  Initialisation initialisation;

  Sequence sequence(std::span<const NamedLayer> list) const {
    Sequence built(list.front().input);
    for (std::size_t at = 0; at < list.size(); ++at) {
      const NamedLayer& layer = list[at];
      const auto precedes = [&](LayerKind kind) { return at + 1 < list.size() && list[at + 1].spec.kind == kind; };
      const LayerKind kind = layer.spec.kind;
      if ((kind == LayerKind::dense || kind == LayerKind::conv) && precedes(LayerKind::activation)) {
        built.add(product(layer, list[++at].spec.activation));
      } else if (kind == LayerKind::attention && precedes(LayerKind::last)) {
        built.add(attention(layer, true));
        ++at;
      } else {
        built.add(single(layer));
      }
    }
    return built;
  }

  LayerPtr product(const NamedLayer& layer, std::optional<Activation> then) const {
    const LayerSpec& spec = layer.spec;
    const DenseSettings settings{spec.width, then, initialisation};
    if (spec.kind == LayerKind::dense) return dense(layout, layer.name, layer.input, settings);
    return conv(layout, layer.name, layer.input, {spec.kernel, spec.stride, spec.dilation}, settings);
  }

  LayerPtr attention(const NamedLayer& layer, bool last_only) const {
    AttentionSettings settings = layer.attention;
    settings.last_only = last_only;
    if (const double rate = layer.spec.rate; rate > 0) {
      settings.after_branch = [rate](ParameterLayout& into, const std::string& name, Shape shape) {
        return dropout(into, name, shape, rate);
      };
    }
    return attention_block(layout, layer.name, layer.input, settings);
  }

  LayerPtr single(const NamedLayer& layer) const {
    const LayerSpec& spec = layer.spec;
    switch (spec.kind) {
      case LayerKind::dense:
      case LayerKind::conv:
        return product(layer, std::nullopt);
      case LayerKind::activation:
        return activation(layer.input, spec.activation);
      case LayerKind::layer_norm:
        return layer_norm(layout, layer.name, layer.input);
      case LayerKind::batch_norm:
        return batch_norm(layout, layer.name, layer.input);
      case LayerKind::max_pool:
        return max_pool(layer.input, spec.kernel, spec.stride);
      case LayerKind::average_pool:
        return average_pool(layer.input, spec.kernel, spec.stride);
      case LayerKind::dropout:
        return dropout(layout, layer.name, layer.input, spec.rate);
      case LayerKind::positions:
        return positions(layout, layer.name, layer.input);
      case LayerKind::attention:
        return attention(layer, false);
      case LayerKind::residual:
        return residual(sequence(layer.layers));
      case LayerKind::flatten:
        return flatten(layer.input);
      case LayerKind::last:
        return last_step(layer.input);
    }
    throw Error(layer.name + " has a kind that barq does not know. Use one of LayerKind's values");
  }
};

}  // namespace

Sequence build_encoder(ParameterLayout& layout, const NetworkSpec& spec) {
  return LayerBuilder{layout, spec.initialisation}.sequence(encoder_layers(spec));
}

Network next_token_network(const NetworkSpec& spec, std::size_t tokens) {
  std::vector<NamedLayer> list = encoder_layers(spec);
  if (spec.encoder.kind == EncoderKind::attention && spec.encoder.causal) {
    std::erase_if(list, [](const NamedLayer& layer) { return layer.spec.kind == LayerKind::last; });
    list.back().input.steps = spec.window;  // the final norm
  }
  Network network;
  network.encoder = LayerBuilder{network.layout, spec.initialisation}.sequence(list);
  network.encoder.add(dense(network.layout, "next", network.encoder.output_shape(), {.outputs = tokens}));
  return network;
}

}  // namespace barq::nn
