#include <fmt/format.h>

#include <memory>
#include <utility>

#include "barq/kernels/error.hpp"
#include "barq/nn/transformer_layers.hpp"
#include "layers/line_kernels.hpp"

namespace barq::nn {
namespace {

class LearnedPositions final : public Layer {
 public:
  LearnedPositions(Shape shape, Parameter table, kernels::RawBuffer position)
      : shape_(shape), table_(std::move(table)), position_(std::move(position)) {}

  Shape output_shape() const override { return shape_; }

  Recorded forward(Pass pass, const Tensor& input) const override {
    require_input(table_.name, input, shape_);
    const LineKernels lines(pass, "nn/positions.cl", shape_.channels);
    const std::size_t places = table_.shape[0];
    const auto with_sizes = [=, this](std::vector<LaunchArgument> arguments) {
      arguments.emplace_back(kernels::Argument(position_));
      for (const std::size_t size : {pass.rows(), shape_.steps, shape_.channels, places}) {
        arguments.emplace_back(int_argument(size));
      }
      return arguments;
    };
    const Tensor output = pass.tensor(shape_);
    lines.launch("add_positions", pass.rows() * shape_.steps, 1, with_sizes({input, pass.weights(table_), output}));
    return {output, [=, this](const Tensor& slopes) {
              lines.launch("add_positions_backward", places, pass.rows(), with_sizes({slopes, pass.gradient(table_)}));
              return slopes;
            }};
  }

 private:
  Shape shape_;
  Parameter table_;
  kernels::RawBuffer position_;  // empty without a cache
};

}  // namespace

LayerPtr learned_positions(ParameterLayout& layout, const std::string& name, Shape input, std::size_t places,
                           const std::shared_ptr<KeyValueCache>& cache) {
  if (const std::size_t steps = std::max(input.steps, cache ? cache->capacity() : 0); steps > places) {
    throw InputError(fmt::format("{} has {} places for {} steps. Pass fewer steps", name, places, steps));
  }
  return std::make_shared<LearnedPositions>(input, layout.add(name, {places, input.channels}, Initial::normal(0.02)),
                                            cache ? cache->position() : kernels::Buffer<std::int32_t>());
}

}  // namespace barq::nn
