#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "barq/nn/layers.hpp"

// The forward passes of layers.hpp on the host, in double precision and written for reading.
namespace barq::nn::plain {

struct Rows {
  std::size_t count = 0;
  Shape shape;
  std::vector<double> values = std::vector<double>(count * shape.size());

  double& at(std::size_t row, std::size_t step, std::size_t channel) {
    return values[(row * shape.steps + step) * shape.channels + channel];
  }
  double at(std::size_t row, std::size_t step, std::size_t channel) const {
    return values[(row * shape.steps + step) * shape.channels + channel];
  }
};

/// One agent's parameters, and the mode of the rows that use them.
struct Arena {
  const ParameterLayout* layout = nullptr;
  std::vector<double> values;
  bool training = false;

  std::span<const double> operator[](const std::string& name) const {
    const Parameter& parameter = layout->at(name);
    return std::span(values).subspan(parameter.offset, parameter.count);
  }
};

Rows conv(const Rows& input, const Arena& arena, const std::string& name, const Taps& taps);
Rows pool(const Rows& input, std::size_t kernel, std::size_t stride, bool largest);
Rows batch_norm(Rows rows, const Arena& arena, const std::string& name);
Rows dropout(Rows rows, const Arena& arena, const std::string& name, double rate);
Rows embedding(const Rows& input, const Arena& arena, const std::string& name);
Rows gru(const Rows& input, const Arena& arena, const std::string& name);

}  // namespace barq::nn::plain
