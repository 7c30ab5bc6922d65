#include <fmt/format.h>

#include <algorithm>

#include "barq/nn/network.hpp"

namespace barq::nn {

HostHead::HostHead(const NetworkSpec& spec, std::span<const float> weights) {
  const ParameterLayout layout = parameter_layout(spec);
  if (weights.size() != layout.size()) {
    throw InputError(
        fmt::format("the head was given {} weights. Give it one agent's {}", weights.size(), layout.size()));
  }
  const auto values = [&](const std::string& name) {
    const Parameter& parameter = layout.at(name);
    const auto part = weights.subspan(parameter.offset, parameter.count);
    return std::vector<float>(part.begin(), part.end());
  };
  for (std::size_t index = 0; index <= spec.head.hidden.size(); ++index) {
    const std::string name = index < spec.head.hidden.size() ? fmt::format("head.hidden{}", index) : "head.output";
    matrices_.push_back({values(name + ".weight"), values(name + ".bias")});
  }
}

std::vector<float> HostHead::outputs(std::span<const float> encoding, std::span<const float> side_inputs) const {
  std::vector<float> values(encoding.begin(), encoding.end());
  values.insert(values.end(), side_inputs.begin(), side_inputs.end());
  const std::size_t inputs = matrices_.front().weight.size() / matrices_.front().bias.size();
  if (values.size() != inputs) {
    throw InputError(fmt::format("the head was given {} inputs. Give it the {} of the encoding and the side inputs",
                                 values.size(), inputs));
  }
  for (const Matrix& matrix : matrices_) {
    std::vector<float> sums = matrix.bias;
    const float* row = matrix.weight.data();
    for (const float value : values) {
      if (value != 0) {
        for (std::size_t column = 0; column < sums.size(); ++column) sums[column] += value * row[column];
      }
      row += sums.size();
    }
    if (&matrix != &matrices_.back()) {
      for (float& sum : sums) sum = std::max(sum, 0.0F);
    }
    values = std::move(sums);
  }
  return values;
}

}  // namespace barq::nn
