#include <memory>

#include "barq/nn/transformer_layers.hpp"
#include "engine/ops.hpp"
#include "layers/line_kernels.hpp"

namespace barq::nn {
namespace {

class RmsNorm final : public Layer {
 public:
  RmsNorm(ParameterLayout& layout, const std::string& name, Shape shape, float epsilon)
      : shape_(shape), epsilon_(epsilon), gain_(layout.add(name + ".gain", {shape.channels}, Initial::constant(1))) {}

  Shape output_shape() const override { return shape_; }

  Recorded forward(Pass pass, const Tensor& input) const override {
    require_input(gain_.name, input, shape_);
    const LineKernels lines(pass, "nn/rms_norm.cl", shape_.channels);
    const std::size_t count = pass.rows() * shape_.steps;
    const kernels::Argument line_count = int_argument(count);
    const kernels::Argument channels = int_argument(shape_.channels);
    const Tensor gain = pass.weights(gain_);
    const Tensor scales = pass.tensor({shape_.steps, 1});
    const Tensor output = pass.tensor(shape_);
    lines.launch_items("rms_scales", count, {input, scales, line_count, channels, kernels::Argument(epsilon_)});
    lines.launch("rms_norm", count, 1, {input, scales, gain, output, line_count, channels});
    return {output, [=, this](const Tensor& slopes) {
              constexpr std::size_t chunk = 16;
              const std::size_t chunks = kernels::ceil_div(count, chunk);
              const Tensor tilts = pass.tensor({shape_.steps, 1});
              const Tensor parts = pass.scratch(chunks * shape_.channels);
              const Tensor gradient = pass.tensor(shape_);
              lines.launch_items("rms_tilts", count, {input, scales, gain, slopes, tilts, line_count, channels});
              lines.launch(
                  "rms_norm_backward", chunks, chunk,
                  {input, scales, gain, slopes, tilts, gradient, parts, line_count, channels, int_argument(chunk)});
              pass.graph().ops.push_back(sum_of_parts(parts.id, chunks, pass.gradient(gain_).id, shape_.channels));
              return gradient;
            }};
  }

 private:
  Shape shape_;
  float epsilon_;
  Parameter gain_;
};

}  // namespace

LayerPtr rms_norm(ParameterLayout& layout, const std::string& name, Shape input, float epsilon) {
  return std::make_shared<RmsNorm>(layout, name, input, epsilon);
}

}  // namespace barq::nn
