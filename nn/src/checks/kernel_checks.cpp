#include "barq/nn/checks.hpp"
#include "bf16/checks.hpp"
#include "checks/layer_checks.hpp"
#include "checks/network_trial.hpp"
#include "tensor_core/checks.hpp"

namespace barq::nn {

std::vector<kernels::Check> check_kernels(const kernels::Device& device) {
  std::vector<kernels::Check> checks;
  const auto append = [&](const std::vector<kernels::Check>& more) {
    checks.insert(checks.end(), more.begin(), more.end());
  };

  const NetworkTrial attention({.window = 20, .features = 5, .head = {3, {24}, 21}}, {14, 3, 2}, 1);
  append(attention.check("attention network", attention.run(device)));
  if (device.style() == kernels::KernelStyle::portable) {
    append(attention.check("attention network, large tiles", attention.run(device, {{"ROW_QUADS", 2}})));
    const NetworkTrial whole({.window = 8, .features = 3, .encoder = {.width = 64}, .head = {3, {8}, 5}}, {8}, 1);
    append(whole.check("attention network, whole tiles", whole.run(device, {{"ROW_QUADS", 2}, {"COLUMN_QUADS", 2}})));
  }

  const EncoderSpec odd{.width = 10,
                        .heads = 3,
                        .key_size = 5,
                        .causal = false,
                        .norm = NormPlacement::post,
                        .activation = Activation::silu};
  const NetworkTrial post_norm({.window = 9, .features = 3, .encoder = odd, .head = {2, {7}, 5}}, {5, 1, 2, 3}, 2);
  append(post_norm.check("post-norm attention network", post_norm.run(device)));

  const EncoderSpec flat{.kind = EncoderKind::mlp, .width = 32, .hidden = {70}};
  const NetworkTrial mlp({.window = 11, .features = 7, .encoder = flat, .head = {3, {64}, 153}}, {70, 5, 9}, 2);
  append(mlp.check("mlp network", mlp.run(device)));

  append(check_layers_and_training(device));
  append(tensor_core::check_engine(device));
  append(bf16::check_engine(device));
  return checks;
}

}  // namespace barq::nn
