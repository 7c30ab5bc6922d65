#include <memory>
#include <utility>

#include "barq/nn/layers.hpp"
#include "engine/graph.hpp"
#include "layers/line_kernels.hpp"

namespace barq::nn {
namespace {

class Checkpointed final : public Layer {
 public:
  explicit Checkpointed(Sequence body) : body_(std::move(body)) {}

  Shape output_shape() const override { return body_.output_shape(); }
  double flops() const override { return body_.flops(); }

  Recorded forward(Pass pass, const Tensor& input) const override {
    pass.graph().saves_memory = true;
    return {body_.forward(pass, input).output, [=, this](const Tensor& slopes) {
              // The engine runs each op as early as it can, so the second pass starts from a copy that awaits `slopes`.
              Tensor copy = pass.tensor(input.shape);
              copy.wants_gradient = input.wants_gradient;
              const std::size_t lines = pass.rows() * input.shape.steps;
              LineKernels(pass, "nn/copy.cl", input.shape.channels)
                  .launch("copy_after", lines, 1,
                          {input, copy, slopes, int_argument(lines), int_argument(input.shape.channels)});
              return body_.forward(pass, copy).backward(slopes);
            }};
  }

 private:
  Sequence body_;
};

}  // namespace

LayerPtr checkpointed(Sequence body) { return std::make_shared<Checkpointed>(std::move(body)); }

}  // namespace barq::nn
