#include <fmt/format.h>

#include <memory>
#include <utility>

#include "barq/kernels/error.hpp"
#include "barq/nn/transformer_layers.hpp"
#include "engine/ops.hpp"
#include "layers/line_kernels.hpp"

namespace barq::nn {
namespace {

class TiedDense final : public Layer {
 public:
  TiedDense(Shape input, Parameter table) : input_(input), table_(std::move(table)) {}

  Shape output_shape() const override { return {input_.steps, table_.shape[0]}; }
  double flops() const override { return 2 * static_cast<double>(input_.steps * table_.count); }

  Recorded forward(Pass pass, const Tensor& input) const override {
    require_input(table_.name, input, input_);
    const Shape shape = output_shape();
    // For a few steps, as in generating text, transposing the table would cost more than the product.
    if (const std::size_t count = pass.rows() * input_.steps; count <= 4 && !pass.training()) {
      const Tensor output = pass.tensor(shape);
      LineKernels(pass, "nn/embedding.cl", input_.channels)
          .launch_items("token_scores", shape.channels,
                        {input, pass.weights(table_), output, int_argument(count), int_argument(input_.channels),
                         int_argument(shape.channels)});
      return {output, {}};
    }
    const Tensor output = matrix_product(pass, input, input_, transposed_matrix(pass, table_), {}, shape, table_.name);
    return {output, [=, this](const Tensor& slopes) {
              record_weight_gradient(pass, slopes, shape, input, table_, {});
              if (!input.wants_gradient) return Tensor{};
              return matrix_product(pass, slopes, shape, pass.weights(table_), {}, input_, table_.name);
            }};
  }

 private:
  Shape input_;
  Parameter table_;
};

}  // namespace

LayerPtr tied_dense(const ParameterLayout& layout, const std::string& table, Shape input) {
  const Parameter& parameter = layout.at(table);
  if (parameter.shape.size() != 2 || parameter.shape[1] != input.channels) {
    throw InputError(fmt::format("{} is [{}]. Tie the layer to an embedding of its input's width, {}", table,
                                 fmt::join(parameter.shape, "]["), input.channels));
  }
  return std::make_shared<TiedDense>(input, parameter);
}

}  // namespace barq::nn
