#include "layers/encoders.hpp"
#include "nn/layer_kinds.hpp"

namespace barq::nn {

Sequence build_sequence(ParameterLayout& layout, std::span<const NamedLayer> list, Initialisation initialisation) {
  Sequence built(list.front().input);
  for (std::size_t at = 0; at < list.size(); ++at) {
    NamedLayer layer = list[at];
    // An attention block before `last` computes that step alone.
    if (layer.spec.kind == LayerKind::attention && at + 1 < list.size() && list[at + 1].spec.kind == LayerKind::last) {
      layer.attention.last_only = true;
      ++at;
    }
    built.add(declaration_of(layer.spec.kind).build(layout, layer, initialisation));
  }
  return built;
}

Sequence build_encoder(ParameterLayout& layout, const NetworkSpec& spec) {
  return build_sequence(layout, encoder_layers(spec), spec.initialisation);
}

Network next_token_network(const NetworkSpec& spec, std::size_t tokens) {
  std::vector<NamedLayer> list = encoder_layers(spec);
  if (spec.encoder.kind == EncoderKind::attention && spec.encoder.causal) {
    std::erase_if(list, [](const NamedLayer& layer) { return layer.spec.kind == LayerKind::last; });
    list.back().input.steps = spec.window;  // the final norm
  }
  Network network;
  network.encoder = build_sequence(network.layout, list, spec.initialisation);
  network.encoder.add(dense(network.layout, "next", network.encoder.output_shape(), {.outputs = tokens}));
  return network;
}

}  // namespace barq::nn
