#include <fmt/format.h>

#include <memory>
#include <utility>

#include "barq/kernels/error.hpp"
#include "barq/nn/layers.hpp"

namespace barq::nn {
namespace {

class ResidualLayer final : public Layer {
 public:
  explicit ResidualLayer(Sequence body) : body_(std::move(body)) {}

  Shape output_shape() const override { return body_.output_shape(); }
  double flops() const override { return body_.flops(); }

  Recorded forward(Pass pass, const Tensor& input) const override {
    const Recorded branch = body_.forward(pass, input);
    Tensor output = pass.add(input, branch.output);
    output.wants_gradient = input.wants_gradient || branch.output.wants_gradient;
    return {output, [=](const Tensor& slopes) {
              const Tensor through_branch = branch.backward(slopes);
              return input.wants_gradient ? pass.add(slopes, through_branch) : Tensor{};
            }};
  }

 private:
  Sequence body_;
};

}  // namespace

LayerPtr residual(Sequence body) {
  const Shape input = body.input_shape();
  const Shape output = body.output_shape();
  if (input != output) {
    throw InputError(fmt::format("a residual's layers turn [{}][{}] into [{}][{}]. They must keep the shape",
                                 input.steps, input.channels, output.steps, output.channels));
  }
  return std::make_shared<ResidualLayer>(std::move(body));
}

}  // namespace barq::nn
