#include "barq/nn/layer_list.hpp"

#include <fmt/format.h>

#include <utility>

#include "barq/kernels/error.hpp"
#include "nn/layer_kinds.hpp"

namespace barq::nn {
namespace {

/// Appends layers to a list while it follows their shapes and fills in their defaults.
class ListWriter {
 public:
  ListWriter(const NetworkSpec& network, std::string prefix, Shape input)
      : network_(&network), prefix_(std::move(prefix)), input_(input) {}

  Shape shape() const { return layers_.empty() ? input_ : layers_.back().output; }
  std::vector<NamedLayer> take() { return std::move(layers_); }

  /// A writer for the body of the residual layer `name`, which comes next.
  ListWriter branch(const std::string& name) const { return {*network_, prefix_ + name + ".", shape()}; }

  /// `place` is where errors say the layer's settings are.
  void add(const std::string& name, LayerSpec spec, const std::string& place = "network") {
    NamedLayer layer{.name = prefix_ + name, .spec = std::move(spec), .input = shape(), .output = shape()};
    if (const auto resolve = declaration_of(layer.spec.kind).resolve) resolve(layer, *network_, place);
    layers_.push_back(std::move(layer));
  }

  void add_residual(const std::string& name, ListWriter body, const std::string& place = "network") {
    const Shape input = shape();
    if (body.layers_.empty()) throw InputError(fmt::format("{} is an empty residual. Give it layers", place));
    if (body.shape() != input) {
      throw InputError(
          fmt::format("{} is a residual whose layers turn {} steps of {} channels into {} of {}. They must keep the "
                      "shape: end them with a width of {} and use no stride or pool",
                      place, input.steps, input.channels, body.shape().steps, body.shape().channels, input.channels));
    }
    layers_.push_back({prefix_ + name, {.kind = LayerKind::residual}, input, input, {}, body.take()});
  }

  void add_activation(const std::string& name) {
    add(name + ".activation",
        {.kind = LayerKind::activation, .activation = network_->encoder.activation.value_or(Activation::relu)});
  }

  void add_dropout(const std::string& name) {
    const double rate = network_->encoder.dropout;
    if (rate > 0) add(name + ".dropout", {.kind = LayerKind::dropout, .rate = rate});
  }

 private:
  const NetworkSpec* network_;
  std::string prefix_;
  Shape input_;
  std::vector<NamedLayer> layers_;
};

void list_attention(ListWriter& list, const EncoderSpec& encoder) {
  list.add("embed", {.kind = LayerKind::dense, .width = encoder.width});
  list.add("positions", {.kind = LayerKind::positions});
  list.add_dropout("embed");
  for (std::size_t block = 0; block < encoder.blocks; ++block) {
    list.add(fmt::format("block{}", block), {.kind = LayerKind::attention, .heads = encoder.heads});
  }
  list.add("last", {.kind = LayerKind::last});
  if (encoder.norm == NormPlacement::pre) list.add("norm", {.kind = LayerKind::layer_norm});
}

/// Joins the steps, then a dense layer with its activation for each of `hidden` and for the encoding.
void list_dense_layers(ListWriter& list, const std::vector<std::size_t>& hidden, std::size_t width) {
  list.add("flatten", {.kind = LayerKind::flatten});
  for (std::size_t index = 0; index <= hidden.size(); ++index) {
    const std::string name = fmt::format("dense{}", index);
    if (index < hidden.size() && hidden[index] == 0) {
      throw InputError(fmt::format("network.hidden[{}] is 0. Make it 1 or more", index));
    }
    list.add(name, {.kind = LayerKind::dense, .width = index < hidden.size() ? hidden[index] : width});
    list.add_activation(name);
    if (index < hidden.size()) list.add_dropout(name);
  }
}

void list_conv(ListWriter& list, const EncoderSpec& encoder) {
  for (std::size_t block = 0; block < encoder.blocks; ++block) {
    const std::string name = fmt::format("conv{}", block);
    const std::size_t stride = block > 0 && encoder.kernel > 1 ? 2 : 1;
    list.add(name, {.kind = LayerKind::conv, .width = encoder.width, .kernel = encoder.kernel, .stride = stride});
    list.add_activation(name);
    list.add_dropout(name);
  }
  list_dense_layers(list, {}, encoder.width);
}

void list_resnet(ListWriter& list, const EncoderSpec& encoder) {
  const LayerSpec convolution{.kind = LayerKind::conv, .width = encoder.width, .kernel = encoder.kernel};
  const LayerSpec norm{.kind = LayerKind::batch_norm};
  list.add("stem", convolution);
  list.add("norm", norm);
  list.add_activation("stem");
  for (std::size_t block = 0; block < encoder.blocks; ++block) {
    const std::string name = fmt::format("block{}", block);
    ListWriter body = list.branch(name);
    body.add("conv1", convolution);
    body.add("norm1", norm);
    body.add_activation("conv1");
    body.add_dropout("conv1");
    body.add("conv2", convolution);
    body.add("norm2", norm);
    list.add_residual(name, std::move(body));
    list.add_activation(name);
  }
  list_dense_layers(list, {}, encoder.width);
}

void list_gru(ListWriter& list, const EncoderSpec& encoder) {
  for (std::size_t block = 0; block < encoder.blocks; ++block) {
    const std::string name = fmt::format("gru{}", block);
    list.add(name, {.kind = LayerKind::gru, .width = encoder.width});
    if (block + 1 == encoder.blocks) list.add("last", {.kind = LayerKind::last});
    list.add_dropout(name);
  }
}

void list_given_layers(ListWriter& list, const std::vector<LayerSpec>& layers, const std::string& parent) {
  for (std::size_t index = 0; index < layers.size(); ++index) {
    const std::string name = fmt::format("layer{}", index);
    const std::string place = fmt::format("{}.layers[{}]", parent, index);
    LayerSpec spec = layers[index];
    const std::vector<LayerSpec> inner = std::exchange(spec.layers, {});
    if (spec.kind == LayerKind::residual) {
      ListWriter body = list.branch(name);
      list_given_layers(body, inner, place);
      list.add_residual(name, std::move(body), place);
    } else {
      list.add(name, std::move(spec), place);
    }
  }
}

}  // namespace

std::vector<NamedLayer> encoder_layers(const NetworkSpec& spec) {
  const EncoderSpec& encoder = spec.encoder;
  if (spec.window == 0 || spec.features == 0) {
    throw InputError(fmt::format("the network reads {} steps of {} features. Give it at least one of each", spec.window,
                                 spec.features));
  }
  if (!(encoder.dropout >= 0 && encoder.dropout < 1)) {
    throw InputError(fmt::format("network.dropout is {}. Make it at least 0 and below 1", encoder.dropout));
  }
  if (encoder.blocks == 0 && encoder.kind != EncoderKind::mlp && encoder.kind != EncoderKind::layers) {
    throw InputError("network.blocks is 0. Make it 1 or more");
  }
  ListWriter list(spec, "encoder.", {spec.window, spec.features});
  switch (encoder.kind) {
    case EncoderKind::attention:
      list_attention(list, encoder);
      break;
    case EncoderKind::mlp:
      list_dense_layers(list, encoder.hidden, encoder.width);
      break;
    case EncoderKind::conv:
      list_conv(list, encoder);
      break;
    case EncoderKind::resnet:
      list_resnet(list, encoder);
      break;
    case EncoderKind::gru:
      list_gru(list, encoder);
      break;
    case EncoderKind::layers:
      if (encoder.layers.empty()) {
        throw InputError("network.layers is empty. List the layers, or choose another network.encoder");
      }
      list_given_layers(list, encoder.layers, "network");
      if (list.shape().steps > 1) list.add("flatten", {.kind = LayerKind::flatten});
      break;
  }
  return list.take();
}

}  // namespace barq::nn
