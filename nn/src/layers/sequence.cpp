#include <fmt/format.h>

#include "barq/kernels/error.hpp"
#include "barq/nn/layer.hpp"

namespace barq::nn {

Recorded Sequence::forward(Pass pass, const Tensor& input) const {
  std::vector<Recorded> records;
  Tensor values = input;
  for (const LayerPtr& layer : layers_) {
    records.push_back(layer->forward(pass, values));
    values = records.back().output;
    if (values.empty() || values.shape != layer->output_shape()) {
      throw Error(fmt::format("layer {} of a sequence gave [{}][{}] values. Make that agree with its output_shape",
                              records.size(), values.shape.steps, values.shape.channels));
    }
  }
  return {values, [records](const Tensor& output_gradient) {
            Tensor gradient = output_gradient;
            for (std::size_t left = records.size(); left > 0; --left) {
              const Recorded& record = records[left - 1];
              if (!record.output.wants_gradient) return Tensor{};
              if (gradient.empty() || !record.backward) {
                throw Error("a layer has no backward pass, or gave no gradient for an input that wants one. Record it");
              }
              gradient = record.backward(gradient.reshaped(record.output.shape));
            }
            return gradient;
          }};
}

double Sequence::flops() const {
  double total = 0;
  for (const LayerPtr& layer : layers_) total += layer->flops();
  return total;
}

}  // namespace barq::nn
