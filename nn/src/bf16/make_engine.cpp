#include <fmt/format.h>

#include "engine/layer_engine.hpp"
#include "tensor_core/engine.hpp"

namespace barq::nn {

std::unique_ptr<Engine> make_engine(const kernels::Device& device, const Network& network, const Batch& batch,
                                    const Weights& weights, Precision precision, std::vector<Warning>* warnings) {
  const bool capable = tensor_core::has_tensor_cores(device.info()) && device.style() == kernels::KernelStyle::portable;
  if (precision == Precision::bf16 || (precision == Precision::automatic && capable)) {
    try {
      if (!capable) throw Error("they need an NVIDIA GPU of compute capability 8.0 or more");
      tensor_core::require_instructions(device);
      return make_layer_engine(device, network, batch, weights, {}, Precision::bf16);
    } catch (const InputError&) {
      throw;  // a fault of the network or its size, which the other engine would meet too
    } catch (const Error& error) {
      if (warnings != nullptr) {
        warnings->push_back(
            {"fp32_fallback",
             fmt::format("Computing in fp32, without the faster tensor-core kernels: {}", error.what())});
      }
    }
  }
  return make_engine(device, network, batch, weights);
}

}  // namespace barq::nn
