#include "barq/nn/image_layers.hpp"

#include <fmt/format.h>

#include <memory>

#include "barq/kernels/error.hpp"
#include "layers/line_kernels.hpp"
#include "layers/patches.hpp"

namespace barq::nn {
namespace {

Patches image_patches(ImageShape input, const ImageTaps& taps) {
  const ImageShape output = taps.output(input, input.channels);
  const auto start = -static_cast<std::ptrdiff_t>(taps.padding);
  return {.source = {input.height, input.width},
          .positions = {output.height, output.width},
          .kernel = {taps.kernel, taps.kernel},
          .channels = input.channels,
          .step = static_cast<std::ptrdiff_t>(taps.stride),
          .top = start,
          .left = start};
}

/// What becomes of each patch, as nn/image.cl numbers it.
enum class PatchUse { unfold, average, largest };

class PatchLayer final : public Layer {
 public:
  PatchLayer(const Patches& patches, PatchUse use) : patches_(patches), use_(use) {}

  Shape output_shape() const override {
    return {patches_.positions.size(), (use_ == PatchUse::unfold ? patches_.kernel.size() : 1) * patches_.channels};
  }

  Recorded forward(Pass pass, const Tensor& input) const override {
    require_input("a 2-D convolution or pool", input, patches_.source_shape());
    const LineKernels lines(pass, "nn/image.cl", patches_.channels);
    const auto launch = [=, this](const char* kernel, const Patches& patches, const Tensor& from, const Tensor& to,
                                  const Tensor& winners) {
      const std::size_t count = pass.rows() * patches.positions.size();
      lines.launch(
          kernel, count, patches.kernel.size(),
          patches.arguments({from, to, winners, int_argument(count), int_argument(static_cast<std::size_t>(use_))}));
    };
    Tensor output = pass.tensor(output_shape());
    output.wants_gradient = input.wants_gradient;
    const bool keeps_winners = use_ == PatchUse::largest && pass.training() && input.wants_gradient;
    const Tensor winners = keeps_winners ? pass.tensor(output_shape()) : Tensor{};
    launch("read_patches", patches_, input, output, winners);
    return {output, [=, this](const Tensor& slopes) {
              if (!input.wants_gradient) return Tensor{};
              const Tensor gradient = pass.tensor(patches_.source_shape());
              launch("read_patches_backward", patches_.reversed(patches_.channels), slopes, gradient, winners);
              return gradient;
            }};
  }

 private:
  Patches patches_;
  PatchUse use_;
};

LayerPtr image_pool(ImageShape input, const ImageTaps& taps, PatchUse use) {
  if (taps.padding > taps.kernel / 2) {
    throw InputError(
        fmt::format("a pool has kernel {} and padding {}. Pad by at most half the kernel", taps.kernel, taps.padding));
  }
  return std::make_shared<PatchLayer>(image_patches(input, taps), use);
}

}  // namespace

ImageShape ImageTaps::output(ImageShape input, std::size_t channels) const {
  constexpr std::size_t most = 1 << 15;  // keeps every pixel's index within an int
  if (kernel == 0 || stride == 0 || input.shape().size() == 0 ||
      std::max({kernel, stride, padding, input.height, input.width}) > most ||
      kernel > std::min(input.height, input.width) + 2 * padding) {
    throw InputError(
        fmt::format("kernel {}, stride {} and padding {} do not fit an image of {} x {} x {}. Keep the sizes between 1 "
                    "and {}, and the kernel within the padded image",
                    kernel, stride, padding, input.height, input.width, input.channels, most));
  }
  const auto outputs = [&](std::size_t size) { return (size + 2 * padding - kernel) / stride + 1; };
  return {outputs(input.height), outputs(input.width), channels};
}

LayerPtr conv_2d(ParameterLayout& layout, const std::string& name, ImageShape input, const ImageTaps& taps,
                 const DenseSettings& settings) {
  const Patches patches = image_patches(input, taps);
  return convolution(layout, name, patches, std::make_shared<PatchLayer>(patches, PatchUse::unfold), settings);
}

LayerPtr max_pool_2d(ImageShape input, const ImageTaps& taps) { return image_pool(input, taps, PatchUse::largest); }
LayerPtr average_pool_2d(ImageShape input, const ImageTaps& taps) { return image_pool(input, taps, PatchUse::average); }

}  // namespace barq::nn
