#include <fmt/format.h>

#include <memory>

#include "barq/kernels/error.hpp"
#include "barq/nn/layers.hpp"
#include "layers/line_kernels.hpp"

namespace barq::nn {
namespace {

class Dropout final : public Layer {
 public:
  Dropout(ParameterLayout& layout, const std::string& name, Shape shape, double rate)
      : shape_(shape),
        rate_(rate),
        key_(layout.add_state(name + ".key", {2}, Initial::uniform(1))),
        count_(layout.add_state(name + ".count", {2}, Initial::constant(0))) {}

  Shape output_shape() const override { return shape_; }

  Recorded forward(Pass pass, const Tensor& input) const override {
    require_input("a dropout", input, shape_);
    if (!pass.training()) return {input, {}};
    const LineKernels lines(pass, "nn/dropout.cl", shape_.channels);
    const auto mask = [pass, lines, shape = shape_, rate = rate_, key = pass.weights(key_),
                       count = pass.weights(count_)](const Tensor& values, const Tensor& next_key,
                                                     const Tensor& next_count) {
      Tensor masked = pass.tensor(shape);
      masked.wants_gradient = values.wants_gradient;
      const std::size_t line_count = pass.rows() * shape.steps;
      lines.launch_into(masked, "dropout", line_count, 1,
                        {values, key, count, next_key, next_count, int_argument(line_count),
                         int_argument(shape.channels), kernels::Argument(static_cast<std::uint32_t>(rate * 0x1p32)),
                         kernels::Argument(static_cast<float>(1 / (1 - rate)))});
      return masked;
    };
    return {mask(input, pass.gradient(key_), pass.gradient(count_)),
            [=](const Tensor& slopes) { return input.wants_gradient ? mask(slopes, {}, {}) : Tensor{}; }};
  }

 private:
  Shape shape_;
  double rate_;
  Parameter key_;
  Parameter count_;
};

}  // namespace

LayerPtr dropout(ParameterLayout& layout, const std::string& name, Shape input, double rate) {
  if (!(rate >= 0 && rate < 1)) {
    throw InputError(fmt::format("{} has a rate of {}. Make it at least 0 and below 1", name, rate));
  }
  return std::make_shared<Dropout>(layout, name, input, rate);
}

}  // namespace barq::nn
