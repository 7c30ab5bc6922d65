#include <fmt/format.h>

#include <algorithm>

#include "barq/kernels/error.hpp"
#include "barq/nn/layer.hpp"
#include "engine/graph.hpp"

namespace barq::nn {
namespace {

// A layer overwrites its gradients, so those from number `first` on must be no earlier layer's.
void require_own_gradients(const std::vector<std::string>& names, std::size_t first) {
  const auto later = names.begin() + static_cast<std::ptrdiff_t>(first);
  const auto shared = std::find_first_of(later, names.end(), names.begin(), later);
  if (shared == names.end()) return;
  throw InputError(
      fmt::format("two layers train {}. Use each layer once, and tie only one dense layer, to an embedding", *shared));
}

}  // namespace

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
  return {values, [records, pass](const Tensor& output_gradient) {
            Tensor gradient = output_gradient;
            for (std::size_t left = records.size(); left > 0; --left) {
              const Recorded& record = records[left - 1];
              if (!record.output.wants_gradient) return Tensor{};
              if (gradient.empty() || !record.backward) {
                throw Error("a layer has no backward pass, or gave no gradient for an input that wants one. Record it");
              }
              const std::size_t earlier = pass.graph().differentiated.size();
              gradient = record.backward(gradient.reshaped(record.output.shape));
              require_own_gradients(pass.graph().differentiated, earlier);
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
