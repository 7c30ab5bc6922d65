#include <barq/kernels/device.hpp>
#include <barq/nn/parameters.hpp>

int main() {
  const barq::nn::NetworkSpec spec{.window = 4,
                                   .features = 2,
                                   .encoder = {.kind = barq::nn::EncoderKind::mlp, .width = 3, .hidden = {}},
                                   .head = {.hidden = {}, .outputs = 1}};
  const bool counts_its_weights = barq::nn::parameter_layout(spec).trained_count() == (8 + 1) * 3 + (3 + 1);
  return counts_its_weights && !barq::kernels::list_devices().empty() ? 0 : 1;
}
