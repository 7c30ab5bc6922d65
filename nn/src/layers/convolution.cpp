#include <bit>
#include <cstdint>
#include <memory>

#include "engine/ops.hpp"
#include "layers/line_kernels.hpp"
#include "layers/patches.hpp"

namespace barq::nn {
namespace {

class Convolution final : public Layer {
 public:
  Convolution(ParameterLayout& layout, const std::string& name, const Patches& patches, const LayerPtr& unfold,
              DenseSettings settings)
      : name_(name), patches_(patches), unfolded_(patches.source_shape()) {
    settings.activation.reset();
    unfolded_.add(unfold);
    unfolded_.add(dense(layout, name, unfold->output_shape(), settings));
    weight_ = layout.at(name + ".weight");
    if (settings.bias) bias_ = layout.at(name + ".bias");
  }

  Shape output_shape() const override { return unfolded_.output_shape(); }
  double flops() const override { return unfolded_.flops(); }

  Recorded forward(Pass pass, const Tensor& input) const override {
    require_input(name_, input, patches_.source_shape());
    const std::size_t outputs = output_shape().channels;
    // The bf16 product gathers 8 channels at a time.
    if (!pass.graph().bf16 || patches_.channels % 8 != 0 || outputs % 8 != 0) return unfolded_.forward(pass, input);

    const Tensor output = pass.tensor(output_shape());
    const int bias = bias_ ? pass.weights(*bias_).id : no_value;
    record(pass, gathering(OP_PRODUCT, patches_, outputs,
                           {input.id, pass.weights(weight_).id, bias, no_value, no_value}, {output.id}));
    return {output, [=, this](const Tensor& slopes) {
              record(pass, gathering(OP_WEIGHT_GRADIENT, patches_, outputs, {input.id, slopes.id},
                                     {pass.gradient(weight_).id, bias_ ? pass.gradient(*bias_).id : no_value}));
              if (!input.wants_gradient) return Tensor{};
              const Tensor gradient = pass.tensor(patches_.source_shape());
              record(pass,
                     gathering(OP_PRODUCT, patches_.reversed(outputs), patches_.channels,
                               {slopes.id, pass.weights(weight_).id, no_value, no_value, no_value}, {gradient.id}));
              return gradient;
            }};
  }

 private:
  Op gathering(OpKind kind, const Patches& patches, std::size_t width, std::vector<int> inputs,
               std::vector<int> outputs) const {
    Op op = op_on(kind, {patches.positions.size(), patches.kernel.size() * patches.channels}, std::move(inputs),
                  std::move(outputs));
    op.width = width;
    op.label = name_;
    op.patches = std::make_shared<const Patches>(patches);
    return op;
  }

  std::string name_;
  Patches patches_;
  Sequence unfolded_;
  Parameter weight_;
  std::optional<Parameter> bias_;
};

}  // namespace

std::vector<LaunchArgument> Patches::arguments(std::vector<LaunchArgument> first) const {
  for (const std::uint64_t divisor :
       {positions.size(), positions.width, kernel.width, channels, static_cast<std::size_t>(spacing)}) {
    const std::uint64_t factor = ((std::bit_ceil(divisor) - divisor) << 32) / divisor + 1;
    first.emplace_back(int_argument(divisor));
    first.emplace_back(kernels::Argument(static_cast<std::uint32_t>(factor)));
  }
  for (const std::size_t size : {kernel.size(), source.height, source.width}) first.emplace_back(int_argument(size));
  for (const std::ptrdiff_t distance : {step, reach, top, left}) {
    first.emplace_back(kernels::Argument(static_cast<std::int32_t>(distance)));
  }
  return first;
}

LayerPtr convolution(ParameterLayout& layout, const std::string& name, const Patches& patches, const LayerPtr& unfold,
                     const DenseSettings& settings) {
  auto layers = std::make_shared<Sequence>(patches.source_shape());
  layers->add(std::make_shared<Convolution>(layout, name, patches, unfold, settings));
  if (settings.activation) layers->add(activation(layers->output_shape(), *settings.activation));
  return layers;
}

}  // namespace barq::nn
