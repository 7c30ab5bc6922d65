#include <fmt/format.h>

#include <memory>
#include <utility>

#include "barq/kernels/error.hpp"
#include "barq/nn/layers.hpp"

namespace barq::nn {
namespace {

class ResidualLayer final : public Layer {
 public:
  ResidualLayer(Sequence body, Sequence shortcut) : body_(std::move(body)), shortcut_(std::move(shortcut)) {}

  Shape output_shape() const override { return body_.output_shape(); }
  double flops() const override { return body_.flops() + shortcut_.flops(); }

  Recorded forward(Pass pass, const Tensor& input) const override {
    const Recorded shortcut = shortcut_.forward(pass, input);
    const Recorded branch = body_.forward(pass, input);
    Tensor output = pass.add(shortcut.output, branch.output).reshaped(output_shape());
    output.wants_gradient = shortcut.output.wants_gradient || branch.output.wants_gradient;
    return {output, [=](const Tensor& slopes) {
              const Tensor through_shortcut = shortcut.backward(slopes);
              const Tensor through_branch = branch.backward(slopes);
              return input.wants_gradient ? pass.add(through_shortcut, through_branch) : Tensor{};
            }};
  }

 private:
  Sequence body_;
  Sequence shortcut_;
};

}  // namespace

LayerPtr residual(Sequence body) {
  const Shape input = body.input_shape();
  return residual(std::move(body), Sequence(input));
}

LayerPtr residual(Sequence body, Sequence shortcut) {
  const Shape input = body.input_shape();
  const Shape output = body.output_shape();
  if (input != shortcut.input_shape() || output != shortcut.output_shape()) {
    throw InputError(fmt::format(
        "a residual's layers turn [{}][{}] into [{}][{}]. They must keep the shape, or have a shortcut that "
        "changes it likewise",
        input.steps, input.channels, output.steps, output.channels));
  }
  return std::make_shared<ResidualLayer>(std::move(body), std::move(shortcut));
}

}  // namespace barq::nn
