#include "bf16/checks.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "barq/nn/image_layers.hpp"
#include "barq/nn/transformer_layers.hpp"
#include "checks/network_trial.hpp"
#include "tensor_core/engine.hpp"

namespace barq::nn::bf16 {

std::vector<kernels::Check> check_network(const kernels::Device& device, const std::string& name,
                                          const Network& network, RowCounts rows) {
  constexpr double tolerance = 2e-2;
  constexpr std::size_t agents = 2;
  const NetworkTrial trial(network, {}, rows, agents);
  const NetworkTrial::Results expected = trial.run(device, {}, 1);
  const NetworkTrial::Results found = trial.run(device, {}, 2, Precision::bf16);
  double worst = 0;
  for (std::size_t agent = 0; agent < agents; ++agent) {
    for (const Parameter& parameter : network.layout.entries()) {
      const auto own = [&](const std::vector<float>& gradients) {
        return std::span(gradients).subspan(agent * network.layout.size() + parameter.offset, parameter.count);
      };
      const double error = kernels::relative_error(own(found.gradients), own(expected.gradients));
      if (std::isnan(error) || error > worst) worst = error;
    }
  }
  return {{"bf16 " + name + ": outputs", kernels::relative_error(found.outputs, expected.outputs), tolerance},
          {"bf16 " + name + ": gradients", worst, tolerance}};
}

std::vector<kernels::Check> check_transformer(const kernels::Device& device, bool wide) {
  Network network{.encoder = Sequence(Shape{wide ? 150U : 21U, 5})};
  Sequence& layers = network.encoder;
  ParameterLayout& layout = network.layout;
  layers.add(dense(layout, "embed", layers.output_shape(), {.outputs = wide ? 192U : 15U}));
  layers.add(positions(layout, "positions", layers.output_shape()));
  layers.add(attention_block(layout, "block", layers.output_shape(), {.heads = 3, .causal = wide}));
  layers.add(dense(layout, "output", layers.output_shape(), {.outputs = wide ? 171U : 67U}));
  return check_network(device, wide ? "wide transformer" : "narrow transformer", network,
                       {.trained = wide ? 2U : 51U, .frozen = 1});
}

std::vector<kernels::Check> check_convolutions(const kernels::Device& device, bool wide) {
  const ImageShape input{9, 7, wide ? 56U : 8U};
  const ImageTaps strided{3, 2, 1};
  const ImageShape output = strided.output(input, wide ? 72 : 24);
  Network network{.encoder = Sequence(input.shape())};
  Sequence& layers = network.encoder;
  layers.add(positions(network.layout, "positions", input.shape()));
  layers.add(conv_2d(network.layout, "strided", input, strided, {output.channels, Activation::tanh}));
  Sequence body(output.shape());
  body.add(wide ? conv_2d(network.layout, "same", output, {3, 1, 1}, {.outputs = output.channels, .bias = false})
                : conv(network.layout, "same", output.shape(), {.dilation = 2}, {.outputs = output.channels}));
  layers.add(residual(body));
  return check_network(device, wide ? "wide convolutions" : "narrow convolutions", network,
                       {.trained = 7, .inferred = 1});
}

std::vector<kernels::Check> check_engine(const kernels::Device& device) {
  if (!tensor_core::has_tensor_cores(device.info())) return {};
  std::vector<kernels::Check> checks = check_transformer(device, true);
  for (const kernels::Check& check : check_convolutions(device, false)) checks.push_back(check);
  return checks;
}

}  // namespace barq::nn::bf16
