// Convolutions and pools.
#include <fmt/format.h>

#include <memory>

#include "barq/kernels/error.hpp"
#include "barq/nn/layers.hpp"
#include "layers/line_kernels.hpp"
#include "layers/patches.hpp"

namespace barq::nn {
namespace {

/// Which steps the outputs of a layer read. The last output ends at the last step.
struct TapPlacement {
  Shape input;
  Taps taps;
  std::size_t outputs = 0;

  /// The step that the first output's first tap reads.
  std::int32_t first() const {
    const std::size_t reach = (outputs - 1) * taps.stride + (taps.kernel - 1) * taps.dilation + 1;
    return static_cast<std::int32_t>(input.steps) - static_cast<std::int32_t>(reach);
  }

  /// `tensors` and then the kernels' TAP_SHAPE.
  std::vector<LaunchArgument> arguments(const Pass& pass, std::vector<LaunchArgument> tensors) const {
    for (const std::size_t size : {pass.rows(), input.steps, input.channels, outputs, taps.kernel}) {
      tensors.emplace_back(int_argument(size));
    }
    tensors.emplace_back(kernels::Argument(first()));
    tensors.emplace_back(int_argument(taps.stride));
    tensors.emplace_back(int_argument(taps.dilation));
    return tensors;
  }
};

void check_taps(const std::string& name, const Taps& taps) {
  constexpr std::size_t most = 1 << 15;  // keeps every step's index within an int
  for (const std::size_t value : {taps.kernel, taps.stride, taps.dilation}) {
    if (value >= 1 && value <= most) continue;
    throw InputError(fmt::format("{} has kernel {}, stride {} and dilation {}. Keep each between 1 and {}", name,
                                 taps.kernel, taps.stride, taps.dilation, most));
  }
}

/// Lays each output's taps side by side, so that a dense layer's matrix product completes the convolution.
class Unfold final : public Layer {
 public:
  explicit Unfold(const TapPlacement& placement) : placement_(placement) {}

  Shape output_shape() const override {
    return {placement_.outputs, placement_.taps.kernel * placement_.input.channels};
  }

  Recorded forward(Pass pass, const Tensor& input) const override {
    const LineKernels lines(pass, "nn/taps.cl", placement_.input.channels);
    Tensor output = pass.tensor(output_shape());
    output.wants_gradient = input.wants_gradient;
    lines.launch("unfold", pass.rows() * placement_.outputs, placement_.taps.kernel,
                 placement_.arguments(pass, {input, output}));
    return {output, [pass, lines, input, placement = placement_](const Tensor& output_gradient) {
              if (!input.wants_gradient) return Tensor{};
              const Tensor gradient = pass.tensor(placement.input);
              lines.launch("unfold_backward", pass.rows() * placement.input.steps, placement.taps.kernel,
                           placement.arguments(pass, {output_gradient, gradient}));
              return gradient;
            }};
  }

 private:
  TapPlacement placement_;
};

class Pool final : public Layer {
 public:
  Pool(Shape input, const Taps& taps, bool largest) : placement_{input, taps}, largest_(largest) {
    check_taps("a pool", taps);
    if (taps.kernel > input.steps) {
      throw InputError(
          fmt::format("a pool reads {} steps, but only {} reach it. Lower its kernel", taps.kernel, input.steps));
    }
    placement_.outputs = (input.steps - taps.kernel) / taps.stride + 1;
  }

  Shape output_shape() const override { return {placement_.outputs, placement_.input.channels}; }

  Recorded forward(Pass pass, const Tensor& input) const override {
    require_input("a pool", input, placement_.input);
    const LineKernels lines(pass, "nn/taps.cl", placement_.input.channels);
    const auto arguments = [pass, placement = placement_, largest = largest_](std::vector<LaunchArgument> tensors) {
      tensors = placement.arguments(pass, std::move(tensors));
      tensors.emplace_back(int_argument(largest ? 1 : 0));
      return tensors;
    };
    Tensor output = pass.tensor(output_shape());
    output.wants_gradient = input.wants_gradient;
    const Tensor winners = largest_ && pass.training() && input.wants_gradient ? pass.tensor(output_shape()) : Tensor{};
    lines.launch("pool", pass.rows() * placement_.outputs, placement_.taps.kernel, arguments({input, output, winners}));
    return {
        output, [=, shape = placement_.input](const Tensor& output_gradient) {
          if (!input.wants_gradient) return Tensor{};
          const Tensor gradient = pass.tensor(shape);
          lines.launch("pool_backward", pass.rows() * shape.steps, 1, arguments({output_gradient, winners, gradient}));
          return gradient;
        }};
  }

 private:
  TapPlacement placement_;
  bool largest_;
};

}  // namespace

LayerPtr conv(ParameterLayout& layout, const std::string& name, Shape input, const Taps& taps,
              const DenseSettings& settings) {
  check_taps(name, taps);
  if (taps.kernel == 1 && taps.stride == 1) return dense(layout, name, input, settings);
  const TapPlacement placement{input, taps, kernels::ceil_div(input.steps, taps.stride)};
  const Patches patches{.source = {1, input.steps},
                        .positions = {1, placement.outputs},
                        .kernel = {1, taps.kernel},
                        .channels = input.channels,
                        .step = static_cast<std::ptrdiff_t>(taps.stride),
                        .reach = static_cast<std::ptrdiff_t>(taps.dilation),
                        .left = placement.first()};
  return convolution(layout, name, patches, std::make_shared<Unfold>(placement), settings);
}

LayerPtr max_pool(Shape input, std::size_t kernel, std::size_t stride) {
  return std::make_shared<Pool>(input, Taps{kernel, stride}, true);
}

LayerPtr average_pool(Shape input, std::size_t kernel, std::size_t stride) {
  return std::make_shared<Pool>(input, Taps{kernel, stride}, false);
}

}  // namespace barq::nn
