#include <memory>
#include <utility>

#include "barq/nn/transformer_layers.hpp"
#include "engine/ops.hpp"

namespace barq::nn {
namespace {

// gate(x) * up(x)
class GatedUnits final : public Layer {
 public:
  GatedUnits(LayerPtr gate, LayerPtr up) : gate_(std::move(gate)), up_(std::move(up)) {}

  Shape output_shape() const override { return up_->output_shape(); }
  double flops() const override { return gate_->flops() + up_->flops(); }

  Recorded forward(Pass pass, const Tensor& input) const override {
    const auto multiply = [pass, shape = output_shape()](const Tensor& first, const Tensor& second) {
      const Tensor product = pass.tensor(shape);
      record(pass, op_on(OP_MULTIPLY, shape, {first.id, second.id}, {product.id}));
      return product;
    };
    const Recorded gate = gate_->forward(pass, input);
    const Recorded up = up_->forward(pass, input);
    return {multiply(gate.output, up.output), [=](const Tensor& slopes) {
              const Tensor by_gate = gate.backward(multiply(slopes, up.output));
              const Tensor by_up = up.backward(multiply(slopes, gate.output));
              return input.wants_gradient ? pass.add(by_gate, by_up) : Tensor{};
            }};
  }

 private:
  LayerPtr gate_;
  LayerPtr up_;
};

}  // namespace

LayerPtr gated_feed_forward(ParameterLayout& layout, const std::string& name, Shape input,
                            const DenseSettings& hidden) {
  const LayerPtr gate = dense(layout, name + ".gate", input, hidden);
  const LayerPtr up = dense(layout, name + ".up", input, {hidden.outputs, {}, hidden.initialisation, hidden.bias});
  auto layers = std::make_shared<Sequence>(input);
  layers->add(std::make_shared<GatedUnits>(gate, up));
  layers->add(
      dense(layout, name + ".down", up->output_shape(), {input.channels, {}, hidden.initialisation, hidden.bias}));
  return layers;
}

}  // namespace barq::nn
