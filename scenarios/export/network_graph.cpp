#include "export/network_graph.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

#include "barq/kernels/error.hpp"
#include "barq/nn/layer_list.hpp"
#include "barq/nn/layers.hpp"
#include "barq/nn/parameters.hpp"

namespace barq::scenarios {
namespace {

/// Writes layers as nodes. Every value between two layers is [steps][channels].
class NetworkWriter {
 public:
  using Value = OnnxGraph::Value;

  NetworkWriter(OnnxGraph& graph, const nn::NetworkSpec& spec, std::span<const float> weights, std::string prefix)
      : graph_(&graph), layout_(nn::parameter_layout(spec)), weights_(weights), prefix_(std::move(prefix)) {
    if (weights.size() != layout_.size()) throw Error("the model's weights do not fit its network");
  }

  Value layers(const std::vector<nn::NamedLayer>& list, Value x) {
    for (const nn::NamedLayer& each : list) x = layer(each, x);
    return x;
  }

  Value head(const nn::HeadSpec& spec, Value x) {
    for (std::size_t index = 0; index < spec.hidden.size(); ++index) {
      x = activation(nn::Activation::relu, dense("head.hidden" + std::to_string(index), x));
    }
    return dense("head.output", x);
  }

 private:
  Value layer(const nn::NamedLayer& layer, const Value& x) {
    switch (layer.spec.kind) {
      case nn::LayerKind::dense:
        return dense(layer.name, x);
      case nn::LayerKind::conv:
        return conv(layer, x);
      case nn::LayerKind::activation:
        return activation(layer.spec.activation, x);
      case nn::LayerKind::layer_norm:
        return layer_norm(layer.name, x);
      case nn::LayerKind::batch_norm:
        return batch_norm(layer.name, x);
      case nn::LayerKind::max_pool:
        return pool("MaxPool", layer, x);
      case nn::LayerKind::average_pool:
        return pool("AveragePool", layer, x);
      case nn::LayerKind::dropout:
        return x;
      case nn::LayerKind::positions:
        return add(x, parameter(layer.name));
      case nn::LayerKind::attention:
        return attention_block(layer, x);
      case nn::LayerKind::residual:
        return add(x, layers(layer.layers, x));
      case nn::LayerKind::flatten:
        return graph_->reshape(x, dims(1, layer.input.size()));
      case nn::LayerKind::last:
        return newest(x, layer.input.steps, 1);
      case nn::LayerKind::gru:
        return gru(layer, x);
    }
    throw Error("the layer " + layer.name + " has no ONNX form");
  }

  Value parameter(const std::string& name) {
    const nn::Parameter& entry = layout_.at(name);
    return graph_->floats(prefix_ + name, {entry.shape.begin(), entry.shape.end()},
                          weights_.subspan(entry.offset, entry.count));
  }

  Value add(const Value& a, const Value& b) { return graph_->node("Add", {a, b}); }
  Value multiply(const Value& a, const Value& b) { return graph_->node("Mul", {a, b}); }

  Value newest(const Value& x, std::size_t steps, std::size_t kept) {
    if (kept == steps) return x;
    return graph_->slice(x, 0, static_cast<std::int64_t>(steps - kept), static_cast<std::int64_t>(steps));
  }

  Value dense(const std::string& name, const Value& x) {
    return graph_->node("Gemm", {x, parameter(name + ".weight"), parameter(name + ".bias")});
  }

  Value activation(nn::Activation kind, const Value& x) {
    switch (kind) {
      case nn::Activation::relu:
        return graph_->node("Relu", {x});
      case nn::Activation::leaky_relu:
        return graph_->node("LeakyRelu", {x}, {{"alpha", 0.01F}});
      case nn::Activation::gelu:
        return gelu(x);
      case nn::Activation::silu:
        return multiply(x, graph_->node("Sigmoid", {x}));
      case nn::Activation::tanh:
        return graph_->node("Tanh", {x});
      case nn::Activation::sigmoid:
        return graph_->node("Sigmoid", {x});
    }
    throw Error("an activation has no ONNX form");
  }

  /// The tanh approximation, as x * sigmoid(2 sqrt(2 / pi) (x + 0.044715 x^3)). Opset 17 has no Gelu.
  Value gelu(const Value& x) {
    const float slope = 2 * std::sqrt(2 / std::numbers::pi_v<float>);
    const Value squared = multiply(x, x);
    const Value bend = multiply(squared, graph_->scalar(0.044715F * slope));
    const Value factor = add(bend, graph_->scalar(slope));
    return multiply(x, graph_->node("Sigmoid", {multiply(x, factor)}));
  }

  Value layer_norm(const std::string& name, const Value& x) {
    return graph_->node("LayerNormalization", {x, parameter(name + ".gain"), parameter(name + ".bias")},
                        {{"axis", -1}, {"epsilon", nn::layer_norm_epsilon}});
  }

  Value batch_norm(const std::string& name, const Value& x) {
    return graph_->node("BatchNormalization",
                        {x, parameter(name + ".gain"), parameter(name + ".bias"), parameter(name + ".mean"),
                         parameter(name + ".variance")},
                        {{"epsilon", nn::batch_norm_epsilon}});
  }

  /// ONNX's convolutions and pools start at the first step, and ours end at the last. So this keeps only the newest
  /// `steps`, and gives them as [1][channels][steps].
  Value channels_first(const nn::NamedLayer& layer, const Value& x, std::size_t steps) {
    const Value turned = graph_->transpose(newest(x, layer.input.steps, steps), {1, 0});
    return graph_->reshape(turned, dims(1, layer.input.channels, steps));
  }

  Value steps_first(const nn::NamedLayer& layer, const Value& x) {
    return graph_->transpose(graph_->reshape(x, dims(layer.output.channels, layer.output.steps)), {1, 0});
  }

  static std::size_t steps_read(const nn::NamedLayer& layer, std::size_t dilation) {
    return (layer.output.steps - 1) * layer.spec.stride + (layer.spec.kernel - 1) * dilation + 1;
  }

  Value conv(const nn::NamedLayer& layer, const Value& x) {
    const nn::LayerSpec& spec = layer.spec;
    const std::size_t read = steps_read(layer, spec.dilation);
    const std::size_t present = std::min(read, layer.input.steps);
    const Value taps =
        graph_->reshape(parameter(layer.name + ".weight"), dims(spec.kernel, layer.input.channels, spec.width));
    const Value y = graph_->node(
        "Conv",
        {channels_first(layer, x, present), graph_->transpose(taps, {2, 1, 0}), parameter(layer.name + ".bias")},
        {{"kernel_shape", dims(spec.kernel)},
         {"strides", dims(spec.stride)},
         {"dilations", dims(spec.dilation)},
         {"pads", dims(read - present, 0)}});
    return steps_first(layer, y);
  }

  Value pool(const std::string& operation, const nn::NamedLayer& layer, const Value& x) {
    return steps_first(layer,
                       graph_->node(operation, {channels_first(layer, x, steps_read(layer, 1))},
                                    {{"kernel_shape", dims(layer.spec.kernel)}, {"strides", dims(layer.spec.stride)}}));
  }

  /// A GRU's matrix or bias as [1][3 * width][rows], with the update gate before the reset gate.
  Value gates_first(const std::string& name, std::size_t rows, std::size_t width) {
    const Value gates = graph_->reshape(parameter(name), dims(rows, 3, width));
    const Value ordered = graph_->node("Gather", {gates, graph_->integers({1, 0, 2})}, {{"axis", 1}});
    return graph_->transpose(graph_->reshape(ordered, dims(1, rows, 3 * width)), {0, 2, 1});
  }

  Value gru(const nn::NamedLayer& layer, const Value& x) {
    const auto [steps, channels] = layer.input;
    const std::size_t width = layer.spec.width;
    const Value biases = graph_->node(
        "Concat",
        {gates_first(layer.name + ".input.bias", 1, width), gates_first(layer.name + ".state.bias", 1, width)},
        {{"axis", 1}});
    const Value states = graph_->node(
        "GRU",
        {graph_->reshape(x, dims(steps, 1, channels)), gates_first(layer.name + ".input.weight", channels, width),
         gates_first(layer.name + ".state.weight", width, width), graph_->reshape(biases, dims(1, 6 * width))},
        {{"hidden_size", static_cast<std::int64_t>(width)}, {"linear_before_reset", 1}});
    return graph_->reshape(states, dims(steps, width));
  }

  /// [steps][steps]: 0 where a step may attend, and far below any score elsewhere. Computed, not stored, because a long
  /// window's would outweigh the parameters.
  Value causal_mask(std::size_t steps) {
    const Value order = graph_->counting(steps);
    const Value ahead = graph_->node("Sub", {order, graph_->reshape(order, dims(steps, 1))});
    const Value is_ahead = activation(nn::Activation::relu, ahead);
    return multiply(is_ahead, graph_->scalar(-1e30F));
  }

  Value attention(const nn::NamedLayer& layer, const Value& x) {
    const std::size_t steps = layer.input.steps;
    const std::size_t heads = layer.attention.heads;
    const std::size_t size = layer.attention.key_size;
    const auto inner = static_cast<std::int64_t>(heads * size);
    const auto by_head = [&](const Value& value, OnnxGraph::Integers order) {
      return graph_->transpose(graph_->reshape(value, dims(steps, heads, size)), std::move(order));
    };
    const Value queries = by_head(dense(layer.name + ".query", x), {1, 0, 2});
    const Value keys_values = dense(layer.name + ".key_value", x);
    const Value keys = by_head(graph_->slice(keys_values, 1, 0, inner), {1, 2, 0});
    const Value values = by_head(graph_->slice(keys_values, 1, inner, 2 * inner), {1, 0, 2});

    const Value products = graph_->node("MatMul", {queries, keys});
    Value scores = multiply(products, graph_->scalar(1 / std::sqrt(static_cast<float>(size))));
    if (layer.attention.causal) scores = add(scores, causal_mask(steps));
    const Value mixed = graph_->node("MatMul", {graph_->softmax(scores), values});
    return dense(layer.name + ".output", graph_->reshape(graph_->transpose(mixed, {1, 0, 2}), dims(steps, inner)));
  }

  Value attention_block(const nn::NamedLayer& layer, Value x) {
    const auto residual = [&](const std::string& norm, const auto& branch) {
      x = layer.attention.norm == nn::NormPlacement::pre ? add(x, branch(layer_norm(layer.name + norm, x)))
                                                         : layer_norm(layer.name + norm, add(x, branch(x)));
    };
    residual(".norm1", [&](const Value& y) { return attention(layer, y); });
    residual(".norm2", [&](const Value& y) {
      return dense(layer.name + ".down", activation(layer.attention.activation, dense(layer.name + ".up", y)));
    });
    return x;
  }

  OnnxGraph* graph_;
  nn::ParameterLayout layout_;
  std::span<const float> weights_;
  std::string prefix_;
};

}  // namespace

OnnxGraph::Value add_network(OnnxGraph& graph, const nn::NetworkSpec& spec, std::span<const float> weights,
                             const std::string& prefix, const OnnxGraph::Value& window,
                             const OnnxGraph::Value& side_inputs) {
  NetworkWriter writer(graph, spec, weights, prefix);
  const OnnxGraph::Value encoding = writer.layers(nn::encoder_layers(spec), window);
  if (spec.head.side_inputs == 0) return writer.head(spec.head, encoding);
  return writer.head(spec.head, graph.node("Concat", {encoding, side_inputs}, {{"axis", 1}}));
}

}  // namespace barq::scenarios
