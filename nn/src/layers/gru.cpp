#include <memory>

#include "barq/nn/layers.hpp"
#include "engine/ops.hpp"
#include "layers/line_kernels.hpp"

namespace barq::nn {
namespace {

// The walk through the steps. Its input holds each step's own part of the three gates.
class GruSteps final : public Layer {
 public:
  GruSteps(ParameterLayout& layout, const std::string& name, Shape states, Initialisation initialisation)
      : states_(states),
        weight_(layout.add(name + ".weight", {states.channels, 3 * states.channels},
                           Initial::matrix(initialisation, states.channels, states.channels))),
        bias_(layout.add(name + ".bias", {3 * states.channels}, Initial::constant(0))) {}

  Shape output_shape() const override { return states_; }
  double flops() const override { return 2 * static_cast<double>(states_.steps * weight_.count); }

  Recorded forward(Pass pass, const Tensor& input) const override {
    const std::size_t width = states_.channels;
    const Tensor states = pass.tensor(states_);
    const Tensor gates = pass.training() ? pass.tensor({states_.steps, 4 * width}) : Tensor{};
    launch(pass, "gru", {input, pass.weights(weight_), pass.weights(bias_), states, gates});
    return {states, [=, this](const Tensor& slopes) {
              const Tensor previous = slice(pass, states, -static_cast<std::ptrdiff_t>(width), states_);
              const Tensor input_gradient = pass.tensor(input.shape);
              const Tensor state_part_gradient = pass.tensor(input.shape);
              launch(pass, "gru_backward",
                     {previous, gates, transposed_matrix(pass, weight_), slopes, pass.tensor({1, width}),
                      input_gradient, state_part_gradient});
              record_weight_gradient(pass, previous, states_, state_part_gradient, weight_, bias_);
              return input_gradient;
            }};
  }

 private:
  void launch(Pass pass, const char* kernel, std::vector<LaunchArgument> arguments) const {
    constexpr std::size_t group_rows = 4;
    const bool cpu = pass.device().style() == kernels::KernelStyle::cpu;
    const kernels::Program program(
        pass.device(), "nn/gru.cl",
        {{"LANES", cpu ? LineKernels::lanes_for(pass.device(), states_.channels) : 1}, {"GROUP_ROWS", group_rows}});
    for (const std::size_t size : {pass.rows(), states_.steps, states_.channels}) {
      arguments.emplace_back(int_argument(size));
    }
    const std::size_t items = cpu ? 1 : std::min<std::size_t>(kernels::round_up(states_.channels, 32), 128);
    pass.launch(program, kernel, {{kernels::ceil_div(pass.rows(), group_rows), pass.agents()}, {items}}, arguments);
  }

  Shape states_;
  Parameter weight_;
  Parameter bias_;
};

}  // namespace

LayerPtr gru(ParameterLayout& layout, const std::string& name, Shape input, std::size_t width,
             Initialisation initialisation) {
  auto layers = std::make_shared<Sequence>(input);
  layers->add(dense(layout, name + ".input", input, {3 * width, {}, initialisation}));
  layers->add(std::make_shared<GruSteps>(layout, name + ".state", Shape{input.steps, width}, initialisation));
  return layers;
}

}  // namespace barq::nn
