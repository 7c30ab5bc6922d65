#include <fmt/format.h>

#include "barq/nn/engine.hpp"
#include "barq/nn/parameters.hpp"
#include "engine/layer_engine.hpp"
#include "tensor_core/engine.hpp"

namespace barq::nn {
namespace {

/// Throws where the kernels do not build or the instructions give wrong numbers.
std::unique_ptr<Engine> checked_tensor_core_engine(const kernels::Device& device, const NetworkSpec& spec,
                                                   const Batch& batch, const Weights& weights) {
  if (!device.is_dry_run() && !tensor_core::check_instructions(device).passed()) {
    throw Error("a test product came out wrong. Update the driver");
  }
  return tensor_core::make_engine(device, spec, batch, weights);
}

}  // namespace

std::unique_ptr<Engine> make_engine(const kernels::Device& device, const NetworkSpec& spec, const Batch& batch,
                                    const Weights& weights, Precision precision, std::vector<Warning>* warnings) {
  validate(spec);
  const bool capable = tensor_core::has_tensor_cores(device.info());
  if (precision == Precision::fp32 || (precision == Precision::automatic && !capable)) {
    return make_layer_engine(device, spec, batch, weights);
  }

  std::optional<std::string> objection =
      capable ? tensor_core::shape_objection(spec) : "they need an NVIDIA GPU of compute capability 8.0 or more";
  if (!objection) {
    try {
      return checked_tensor_core_engine(device, spec, batch, weights);
    } catch (const InputError&) {
      throw;  // too large for the device, which the other engine would be too
    } catch (const Error& error) {
      objection = error.what();
    }
  }
  if (warnings != nullptr) {
    warnings->push_back(
        {"fp32_fallback", fmt::format("Computing in fp32, without the faster tensor-core kernels: {}", *objection)});
  }
  return make_layer_engine(device, spec, batch, weights);
}

}  // namespace barq::nn
