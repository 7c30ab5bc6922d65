#include "nn/layer_kinds.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "barq/kernels/error.hpp"
#include "barq/nn/layers.hpp"
#include "layers/encoders.hpp"

namespace barq::nn {
namespace {

void require_positive(std::size_t value, const std::string& place, std::string_view key) {
  if (value == 0) throw InputError(fmt::format("{}.{} is missing or 0. Make it 1 or more", place, key));
}

void resolve_dense(NamedLayer& layer, const NetworkSpec& /*network*/, const std::string& place) {
  require_positive(layer.spec.width, place, "width");
  layer.output.channels = layer.spec.width;
}

void resolve_conv(NamedLayer& layer, const NetworkSpec& network, const std::string& place) {
  require_positive(layer.spec.kernel, place, "kernel");
  require_positive(layer.spec.dilation, place, "dilation");
  layer.spec.stride = std::max<std::size_t>(layer.spec.stride, 1);
  layer.output.steps = kernels::ceil_div(layer.input.steps, layer.spec.stride);
  resolve_dense(layer, network, place);
}

void resolve_pool(NamedLayer& layer, const NetworkSpec& /*network*/, const std::string& place) {
  LayerSpec& spec = layer.spec;
  if (spec.kernel == 0) spec.kernel = layer.input.steps;
  if (spec.stride == 0) spec.stride = spec.kernel;
  if (spec.kernel > layer.input.steps) {
    throw InputError(fmt::format("{} pools {} steps, but only {} reach it. Lower its kernel or widen the window", place,
                                 spec.kernel, layer.input.steps));
  }
  layer.output.steps = (layer.input.steps - spec.kernel) / spec.stride + 1;
}

void resolve_dropout(NamedLayer& layer, const NetworkSpec& /*network*/, const std::string& place) {
  if (!(layer.spec.rate >= 0 && layer.spec.rate < 1)) {
    throw InputError(fmt::format("{}.rate is {}. Make it at least 0 and below 1", place, layer.spec.rate));
  }
}

void resolve_attention(NamedLayer& layer, const NetworkSpec& network, const std::string& place) {
  const EncoderSpec& encoder = network.encoder;
  const std::size_t heads = layer.spec.heads;
  require_positive(heads, place, "heads");
  if (encoder.key_size == 0 && layer.input.channels % heads != 0) {
    throw InputError(
        fmt::format("{}.heads is {}, which does not divide the width of {}. Change one, or set network.key_size", place,
                    heads, layer.input.channels));
  }
  layer.spec.rate = encoder.dropout;
  layer.attention = {.heads = heads,
                     .key_size = encoder.key_size != 0 ? encoder.key_size : layer.input.channels / heads,
                     .causal = encoder.causal,
                     .norm = encoder.norm,
                     .activation = encoder.activation.value_or(Activation::gelu),
                     .initialisation = network.initialisation};
}

LayerPtr build_dense(ParameterLayout& layout, const NamedLayer& layer, Initialisation initialisation) {
  return dense(layout, layer.name, layer.input, {layer.spec.width, {}, initialisation});
}

LayerPtr build_conv(ParameterLayout& layout, const NamedLayer& layer, Initialisation initialisation) {
  const LayerSpec& spec = layer.spec;
  return conv(layout, layer.name, layer.input, {spec.kernel, spec.stride, spec.dilation},
              {spec.width, {}, initialisation});
}

LayerPtr build_attention(ParameterLayout& layout, const NamedLayer& layer, Initialisation /*initialisation*/) {
  AttentionSettings settings = layer.attention;
  if (const double rate = layer.spec.rate; rate > 0) {
    settings.after_branch = [rate](ParameterLayout& into, const std::string& name, Shape shape) {
      return dropout(into, name, shape, rate);
    };
  }
  return attention_block(layout, layer.name, layer.input, settings);
}

}  // namespace

const std::vector<LayerDeclaration>& layer_declarations() {
  static const std::vector<LayerDeclaration> declarations{
      {.kind = LayerKind::dense,
       .required = {"width"},
       .shorthand = "width",
       .resolve = resolve_dense,
       .build = build_dense},
      {.kind = LayerKind::conv,
       .required = {"width", "kernel"},
       .optional = {"stride", "dilation"},
       .resolve = resolve_conv,
       .build = build_conv},
      {.kind = LayerKind::activation,
       .build = [](auto&, auto& layer, auto) { return activation(layer.input, layer.spec.activation); }},
      {.kind = LayerKind::layer_norm,
       .build = [](auto& layout, auto& layer, auto) { return layer_norm(layout, layer.name, layer.input); }},
      {.kind = LayerKind::batch_norm,
       .build = [](auto& layout, auto& layer, auto) { return batch_norm(layout, layer.name, layer.input); }},
      {.kind = LayerKind::max_pool,
       .optional = {"kernel", "stride"},
       .shorthand = "kernel",
       .resolve = resolve_pool,
       .build = [](auto&, auto& layer, auto) { return max_pool(layer.input, layer.spec.kernel, layer.spec.stride); }},
      {.kind = LayerKind::average_pool,
       .optional = {"kernel", "stride"},
       .shorthand = "kernel",
       .resolve = resolve_pool,
       .build = [](auto&, auto& layer,
                   auto) { return average_pool(layer.input, layer.spec.kernel, layer.spec.stride); }},
      {.kind = LayerKind::dropout,
       .resolve = resolve_dropout,
       .build = [](auto& layout, auto& layer,
                   auto) { return dropout(layout, layer.name, layer.input, layer.spec.rate); }},
      {.kind = LayerKind::positions,
       .build = [](auto& layout, auto& layer, auto) { return positions(layout, layer.name, layer.input); }},
      {.kind = LayerKind::attention, .optional = {"heads"}, .resolve = resolve_attention, .build = build_attention},
      {.kind = LayerKind::residual,
       .build = [](auto& layout, auto& layer,
                   auto rule) { return residual(build_sequence(layout, layer.layers, rule)); }},
      {.kind = LayerKind::flatten,
       .resolve =
           [](auto& layer, auto&, auto&) {
             layer.output = {1, layer.input.size()};
           },
       .build = [](auto&, auto& layer, auto) { return flatten(layer.input); }},
      {.kind = LayerKind::last,
       .resolve = [](auto& layer, auto&, auto&) { layer.output.steps = 1; },
       .build = [](auto&, auto& layer, auto) { return last_step(layer.input); }},
      {.kind = LayerKind::gru,
       .required = {"width"},
       .shorthand = "width",
       .resolve = resolve_dense,
       .build = [](auto& layout, auto& layer, auto rule) {
         return gru(layout, layer.name, layer.input, layer.spec.width, rule);
       }}};
  return declarations;
}

const LayerDeclaration& declaration_of(LayerKind kind) {
  for (const LayerDeclaration& declaration : layer_declarations()) {
    if (declaration.kind == kind) return declaration;
  }
  throw Error("a layer has a kind that barq does not know. Use one of LayerKind's values");
}

const LayerSize& layer_size(std::string_view name) {
  for (const LayerSize& size : layer_sizes) {
    if (size.name == name) return size;
  }
  throw Error(fmt::format("no layer has the size '{}'. Add it to layer_sizes", name));
}

}  // namespace barq::nn
