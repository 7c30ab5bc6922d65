#include <fmt/format.h>

#include <memory>
#include <utility>

#include "barq/kernels/error.hpp"
#include "barq/nn/layers.hpp"
#include "engine/ops.hpp"
#include "layers/line_kernels.hpp"

namespace barq::nn {
namespace {

class Embedding final : public Layer {
 public:
  Embedding(Shape input, Parameter table) : input_(input), table_(std::move(table)) {}

  Shape output_shape() const override { return {input_.steps, input_.channels * table_.shape[1]}; }

  Recorded forward(Pass pass, const Tensor& ids) const override {
    require_input(table_.name, ids, input_);
    if (pass.training() && ids.wants_gradient) {
      throw InputError(
          fmt::format("{} follows a trained layer, but tokens have no gradient. Put it first", table_.name));
    }
    const std::size_t count = pass.rows() * input_.size();
    const std::size_t tokens = table_.shape[0];
    const std::size_t width = table_.shape[1];
    const LineKernels lines(pass, "nn/embedding.cl", width);
    const Tensor output = pass.tensor(output_shape());
    lines.launch("embedding", count, 1,
                 {ids, pass.weights(table_), output, int_argument(count), int_argument(width), int_argument(tokens)});
    return {output, [=, table = table_](const Tensor& slopes) {
              const bool tied = has_gradient(pass, table);
              const Tensor gradient = pass.gradient(table);
              if (!tied) lines.launch("clear_table", tokens, 1, {gradient, int_argument(width), int_argument(tokens)});
              const Tensor links = pass.scratch(2 * count);
              lines.launch_items("link_tokens", count, {ids, links, int_argument(count), int_argument(tokens)});
              lines.launch("embedding_backward", count, 1,
                           {ids, links, slopes, gradient, int_argument(count), int_argument(width)});
              if (tied) {
                pass.graph().ops.back().phase = Phase::accumulate;
                pass.graph().differentiated.pop_back();  // it adds, and overwrites nothing
              }
              return Tensor{};
            }};
  }

 private:
  Shape input_;
  Parameter table_;
};

}  // namespace

LayerPtr embedding(ParameterLayout& layout, const std::string& name, Shape input, std::size_t tokens,
                   std::size_t width) {
  constexpr std::size_t most_tokens = 1 << 24;  // a float holds every whole number up to here
  if (tokens == 0 || tokens > most_tokens || width == 0) {
    throw InputError(fmt::format("{} has {} tokens of width {}. Give it 1 to {} tokens and a width of 1 or more", name,
                                 tokens, width, most_tokens));
  }
  return std::make_shared<Embedding>(input, layout.add(name, {tokens, width}, Initial::normal(1)));
}

}  // namespace barq::nn
