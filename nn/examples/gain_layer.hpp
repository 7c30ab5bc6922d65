// A layer of one's own: it multiplies each value of a row by a learned number.
#pragma once

#include <string>

#include "barq/nn/layer.hpp"

class Gain final : public barq::nn::Layer {
 public:
  Gain(barq::nn::ParameterLayout& layout, const std::string& name, barq::nn::Shape shape)
      : shape_(shape), gain_(layout.add(name, {shape.size()}, barq::nn::Initial::constant(1))) {}

  barq::nn::Shape output_shape() const override { return shape_; }

  barq::nn::Recorded forward(barq::nn::Pass pass, const barq::nn::Tensor& x) const override {
    const auto program = barq::kernels::Program::from_source(pass.device(), "gain", source,
                                                             {{"ROWS", pass.rows()}, {"SIZE", shape_.size()}});
    const barq::kernels::Grid grid{{barq::kernels::ceil_div(shape_.size(), 64), pass.agents()}, {64}};
    const barq::nn::Tensor y = pass.tensor(shape_);
    pass.launch(program, "gain", grid, {x, pass.weights(gain_), y});
    return {y, [=, gain = gain_](const barq::nn::Tensor& dy) {
              const barq::nn::Tensor dx = pass.tensor(x.shape);
              pass.launch(program, "gain_backward", grid, {x, pass.weights(gain), dy, dx, pass.gradient(gain)});
              return dx;
            }};
  }

 private:
  static constexpr const char* source = R"(
#include "nn/tensor.cl"

kernel void gain(TENSOR(x), TENSOR(g), TENSOR(y)) {
  const int i = get_global_id(0), agent = get_global_id(1);
  if (i >= SIZE) return;
  for (int at = i; at < ROWS * SIZE; at += SIZE) AGENT(y, agent)[at] = AGENT(g, agent)[i] * AGENT(x, agent)[at];
}

kernel void gain_backward(TENSOR(x), TENSOR(g), TENSOR(dy), TENSOR(dx), TENSOR(dg)) {
  const int i = get_global_id(0), agent = get_global_id(1);
  if (i >= SIZE) return;
  float sum = 0.0f;
  for (int at = i; at < ROWS * SIZE; at += SIZE) {
    AGENT(dx, agent)[at] = AGENT(g, agent)[i] * AGENT(dy, agent)[at];
    sum += AGENT(x, agent)[at] * AGENT(dy, agent)[at];
  }
  AGENT(dg, agent)[i] = sum;
})";

  barq::nn::Shape shape_;
  barq::nn::Parameter gain_;
};
