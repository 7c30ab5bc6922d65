#include <memory>
#include <optional>

#include "barq/nn/layers.hpp"
#include "layers/line_kernels.hpp"

namespace barq::nn {
namespace {

/// Launches nn/batch_norm.cl on a pass's rows, a chunk of lines to a work-item.
struct NormLaunches {
  static constexpr std::size_t chunk = 32;

  Pass pass;
  LineKernels lines;
  std::size_t count;  // of lines
  std::size_t channels;

  std::size_t chunks() const { return kernels::ceil_div(count, chunk); }

  void on_chunks(const std::string& kernel, const std::vector<Tensor>& tensors, std::optional<float> last = {}) const {
    lines.launch(kernel, chunks(), chunk, arguments(tensors, last));
  }

  /// The first of `tensors` is the chunks' sums.
  void on_channels(const std::string& kernel, std::vector<Tensor> tensors, std::optional<float> last = {}) const {
    constexpr std::size_t most_parts = 256;
    std::size_t part_lines = chunk;
    for (std::size_t parts = chunks(); parts > most_parts; parts = kernels::ceil_div(parts, chunk)) {
      const std::size_t folded_lines = 2 * kernels::ceil_div(parts, chunk);
      const Tensor folded = pass.scratch(folded_lines * channels);
      lines.launch("batch_norm_fold", folded_lines, chunk,
                   {tensors.front(), folded, int_argument(parts), int_argument(channels), int_argument(chunk)});
      tensors.front() = folded;
      part_lines *= chunk;
    }
    lines.launch(kernel, 1, 1, arguments(tensors, last, part_lines));
  }

  std::vector<LaunchArgument> arguments(const std::vector<Tensor>& tensors, std::optional<float> last,
                                        std::size_t part_lines = chunk) const {
    std::vector<LaunchArgument> all(tensors.begin(), tensors.end());
    for (const std::size_t size : {count, channels, part_lines}) all.emplace_back(int_argument(size));
    if (last) all.emplace_back(kernels::Argument(*last));
    return all;
  }
};

class BatchNorm final : public Layer {
 public:
  BatchNorm(ParameterLayout& layout, const std::string& name, Shape shape)
      : shape_(shape),
        gain_(layout.add(name + ".gain", {shape.channels}, Initial::constant(1))),
        bias_(layout.add(name + ".bias", {shape.channels}, Initial::constant(0))),
        mean_(layout.add_state(name + ".mean", {shape.channels}, Initial::constant(0))),
        variance_(layout.add_state(name + ".variance", {shape.channels}, Initial::constant(1))) {}

  Shape output_shape() const override { return shape_; }

  Recorded forward(Pass pass, const Tensor& input) const override {
    require_input(gain_.name, input, shape_);
    const std::size_t channels = shape_.channels;
    const NormLaunches launch{pass, {pass, "nn/batch_norm.cl", channels}, pass.rows() * shape_.steps, channels};
    const Tensor mean = pass.training() ? pass.scratch(channels) : pass.weights(mean_);
    const Tensor variance = pass.training() ? pass.scratch(channels) : pass.weights(variance_);
    if (pass.training()) {
      const Tensor parts = pass.scratch(2 * launch.chunks() * channels);
      launch.on_chunks("batch_norm_sums", {input, parts});
      launch.on_channels("batch_norm_moments",
                         {parts, input, mean, variance, pass.weights(mean_), pass.weights(variance_),
                          pass.gradient(mean_), pass.gradient(variance_)},
                         batch_norm_momentum);
    }
    const Tensor output = pass.tensor(shape_);
    launch.lines.launch_into(
        output, "batch_norm", launch.chunks(), NormLaunches::chunk,
        launch.arguments({input, mean, variance, pass.weights(gain_), pass.weights(bias_)}, batch_norm_epsilon));

    return {output, [=, gain = gain_, bias = bias_, shape = shape_](const Tensor& slopes) {
              const Tensor parts = pass.scratch(2 * launch.chunks() * channels);
              launch.on_chunks("batch_norm_gradient_sums", {input, slopes, mean, variance, parts}, batch_norm_epsilon);
              launch.on_channels("batch_norm_gradients", {parts, pass.gradient(gain), pass.gradient(bias)});
              if (!input.wants_gradient) return Tensor{};
              const Tensor gradient = pass.tensor(shape);
              launch.on_chunks("batch_norm_backward",
                               {input, slopes, mean, variance, pass.weights(gain), pass.gradient(gain),
                                pass.gradient(bias), gradient},
                               batch_norm_epsilon);
              return gradient;
            }};
  }

 private:
  Shape shape_;
  Parameter gain_;
  Parameter bias_;
  Parameter mean_;
  Parameter variance_;
};

}  // namespace

LayerPtr batch_norm(ParameterLayout& layout, const std::string& name, Shape input) {
  return std::make_shared<BatchNorm>(layout, name, input);
}

}  // namespace barq::nn
