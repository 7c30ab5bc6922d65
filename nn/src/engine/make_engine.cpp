#include "engine/make_engine.hpp"

#include <fmt/format.h>

#include <array>

#include "barq/nn/parameters.hpp"
#include "engine/layer_engine.hpp"
#include "tensor_core/engine.hpp"

namespace barq::nn {
namespace {

void warn_of_fallback(std::vector<Warning>* warnings, std::string_view reason) {
  if (warnings == nullptr) return;
  warnings->push_back(
      {"fp32_fallback", fmt::format("Computing in fp32, without the faster tensor-core kernels: {}", reason)});
}

}  // namespace

std::unique_ptr<Engine> make_fastest_engine(const kernels::Device& device, const NetworkSpec& spec, const Batch& batch,
                                            const Weights& weights, std::span<const std::size_t> budgets,
                                            std::vector<Warning>* warnings) {
  try {
    tensor_core::require_instructions(device);
    return tensor_core::make_engine(device, spec, batch, weights, budgets, device.info().compute_units);
  } catch (const InputError&) {
    throw;  // too large for the device, which the other engine would be too
  } catch (const Error& error) {
    warn_of_fallback(warnings, error.what());
  }
  return make_layer_engine(device, spec, batch, weights);
}

std::unique_ptr<Engine> make_engine(const kernels::Device& device, const NetworkSpec& spec, const Batch& batch,
                                    const Weights& weights, Precision precision, std::vector<Warning>* warnings) {
  validate(spec);
  if (precision != Precision::fp32 && tensor_core::has_tensor_cores(device.info())) {
    if (tensor_core::shape_objection(spec)) {
      return make_engine(device, build_network(spec), batch, weights, precision, warnings);
    }
    const std::array budgets{device.info().local_memory_bytes, tensor_core::least_local_budget};
    return make_fastest_engine(device, spec, batch, weights, budgets, warnings);
  }
  if (precision == Precision::bf16)
    warn_of_fallback(warnings, "they need an NVIDIA GPU of compute capability 8.0 or more");
  return make_layer_engine(device, spec, batch, weights);
}

}  // namespace barq::nn
