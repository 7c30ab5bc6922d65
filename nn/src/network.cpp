#include "barq/nn/network.hpp"

#include <fmt/format.h>

#include "layers/encoders.hpp"

namespace barq::nn {

Network build_network(const NetworkSpec& spec) {
  if (spec.head.outputs == 0) throw InputError("the network's head has 0 outputs. Give it 1 or more");
  Network network;
  network.encoder = build_encoder(network.layout, spec);
  network.side_inputs = spec.head.side_inputs;
  Sequence head({1, network.encoder.output_shape().size() + network.side_inputs});
  for (std::size_t index = 0; index < spec.head.hidden.size(); ++index) {
    head.add(dense(network.layout, fmt::format("head.hidden{}", index), head.output_shape(),
                   {spec.head.hidden[index], Activation::relu, spec.initialisation}));
  }
  head.add(dense(network.layout, "head.output", head.output_shape(), {spec.head.outputs, {}, spec.initialisation}));
  network.head = head;
  return network;
}

void validate(const NetworkSpec& spec) { build_network(spec); }

ParameterLayout parameter_layout(const NetworkSpec& spec) { return build_network(spec).layout; }

std::size_t encoding_size(const NetworkSpec& spec) { return build_network(spec).encoder.output_shape().size(); }

double forward_flops(const NetworkSpec& spec, std::size_t variants) {
  const Network network = build_network(spec);
  return network.encoder.flops() + static_cast<double>(variants) * network.head.flops();
}

}  // namespace barq::nn
