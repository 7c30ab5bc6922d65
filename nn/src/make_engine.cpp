#include "barq/nn/engine.hpp"
#include "layer_engine.hpp"

namespace barq::nn {

std::unique_ptr<Engine> make_engine(const kernels::Device& device, const NetworkSpec& spec, const Batch& batch,
                                    const Weights& weights, Precision /*precision*/,
                                    std::vector<Warning>* /*warnings*/) {
  return make_layer_engine(device, spec, batch, weights);
}

}  // namespace barq::nn
