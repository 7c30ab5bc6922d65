#include "barq/nn/core_layers.hpp"

#include <fmt/format.h>

#include <cmath>

#include "barq/kernels/error.hpp"
#include "engine/ops.hpp"

namespace barq::nn {
namespace {

// A layer whose output has the shape of its input.
class SameShapeLayer : public Layer {
 public:
  explicit SameShapeLayer(Shape shape) : shape_(shape) {}
  Shape output_shape() const final { return shape_; }

 private:
  Shape shape_;
};

class DenseLayer final : public Layer {
 public:
  DenseLayer(ParameterLayout& layout, const std::string& name, Shape input, const DenseSettings& settings)
      : name_(name),
        input_(input),
        output_{input.steps, settings.outputs},
        weight_(layout.add(name + ".weight", {input.channels, settings.outputs},
                           Initial::matrix(settings.initialisation, input.channels, settings.outputs))) {
    if (settings.bias) bias_ = layout.add(name + ".bias", {settings.outputs}, Initial::constant(0));
  }

  Shape output_shape() const override { return output_; }
  double flops() const override { return 2 * static_cast<double>(input_.size() * output_.channels); }

  Recorded forward(Pass pass, const Tensor& input) const override {
    const Tensor bias = bias_ ? pass.weights(*bias_) : Tensor{};
    const Tensor output = matrix_product(pass, input, input_, pass.weights(weight_), bias, output_, name_);
    return {output, [=, this](const Tensor& output_gradient) {
              record_weight_gradient(pass, input, input_, output_gradient, weight_, bias_);
              if (!input.wants_gradient) return Tensor{};
              return matrix_product(pass, output_gradient, output_, transposed_matrix(pass, weight_), {}, input_,
                                    name_);
            }};
  }

 private:
  std::string name_;
  Shape input_;
  Shape output_;
  Parameter weight_;
  std::optional<Parameter> bias_;
};

// Training keeps the slope, which costs little beside the value, so that the backward pass only multiplies.
class ActivationLayer final : public SameShapeLayer {
 public:
  ActivationLayer(Shape shape, Activation kind) : SameShapeLayer(shape), kind_(kind) {}

  Recorded forward(Pass pass, const Tensor& input) const override {
    const Shape shape = output_shape();
    const Tensor output = pass.tensor(shape);
    const Tensor slope = pass.training() ? pass.tensor(shape) : Tensor{};
    Op op = op_on(OP_ACTIVATE, shape, {input.id}, {output.id, slope.id});
    op.activation = static_cast<int>(kind_);
    record(pass, op);
    return {output, [=](const Tensor& output_gradient) {
              const Tensor gradient = pass.tensor(shape);
              record(pass, op_on(OP_MULTIPLY, shape, {output_gradient.id, slope.id}, {gradient.id}));
              return gradient;
            }};
  }

 private:
  Activation kind_;
};

class LayerNormLayer final : public SameShapeLayer {
 public:
  LayerNormLayer(ParameterLayout& layout, const std::string& name, Shape shape, float epsilon)
      : SameShapeLayer(shape),
        name_(name),
        epsilon_(epsilon),
        gain_(layout.add(name + ".gain", {shape.channels}, Initial::constant(1))),
        bias_(layout.add(name + ".bias", {shape.channels}, Initial::constant(0))) {}

  Recorded forward(Pass pass, const Tensor& input) const override {
    const Tensor output = pass.tensor(output_shape());
    Op op = op_on(OP_NORM, output_shape(), {input.id, pass.weights(gain_).id, pass.weights(bias_).id}, {output.id});
    op.epsilon = epsilon_;
    op.label = name_;
    record(pass, op);
    return {output, [=, this](const Tensor& output_gradient) {
              const Tensor gradient = pass.tensor(output_shape());
              Op back = op;
              back.kind = OP_NORM_BACKWARD;
              back.inputs = {input.id, pass.weights(gain_).id, output_gradient.id, no_value};
              back.outputs = {gradient.id, pass.gradient(gain_).id, pass.gradient(bias_).id};
              record(pass, back);
              return gradient;
            }};
  }

 private:
  std::string name_;
  float epsilon_;
  Parameter gain_;
  Parameter bias_;
};

class PositionsLayer final : public SameShapeLayer {
 public:
  // Vectors as large as the embedded steps let attention tell places apart from the first update.
  PositionsLayer(ParameterLayout& layout, const std::string& name, Shape shape)
      : SameShapeLayer(shape), vectors_(layout.add(name, {shape.steps, shape.channels}, Initial::normal(0.5))) {}

  Recorded forward(Pass pass, const Tensor& input) const override {
    const Tensor output = pass.tensor(output_shape());
    Op op = op_on(OP_ADD, output_shape(), {input.id, pass.weights(vectors_).id}, {output.id});
    op.period = op.steps;
    record(pass, op);
    return {output, [=, this](const Tensor& output_gradient) {
              record(pass, op_on(OP_SUM_ROWS, {1, vectors_.count}, {output_gradient.id}, {pass.gradient(vectors_).id}));
              pass.graph().ops.back().phase = Phase::reduce;
              return output_gradient;
            }};
  }

 private:
  Parameter vectors_;
};

class SoftmaxLayer final : public SameShapeLayer {
 public:
  SoftmaxLayer(Shape shape, std::size_t group, double temperature)
      : SameShapeLayer(shape), group_(group), scale_(static_cast<float>(1 / temperature)) {
    if (group == 0 || shape.channels % group != 0) {
      throw InputError(fmt::format("a softmax cannot split {} channels into groups of {}. Use a size that divides them",
                                   shape.channels, group));
    }
    if (!(temperature > 0) || !std::isfinite(scale_)) {
      throw InputError(fmt::format("a softmax's temperature is {}. Use a number above 0", temperature));
    }
  }

  Recorded forward(Pass pass, const Tensor& input) const override {
    const Tensor output = apply(pass, OP_SOFTMAX, {input.id});
    return {output, [=, this](const Tensor& output_gradient) {
              return apply(pass, OP_SOFTMAX_BACKWARD, {output.id, output_gradient.id});
            }};
  }

 private:
  Tensor apply(Pass pass, OpKind kind, std::vector<int> inputs) const {
    const Tensor output = pass.tensor(output_shape());
    Op op = op_on(kind, output_shape(), std::move(inputs), {output.id});
    op.width = group_;
    op.scale = scale_;
    record(pass, op);
    return output;
  }

  std::size_t group_;
  float scale_;
};

// Keeps the end of each row as one step: all of it, or its last step.
class TailLayer final : public Layer {
 public:
  TailLayer(Shape input, std::size_t kept) : input_(input), output_{1, kept} {}

  Shape output_shape() const override { return output_; }

  Recorded forward(Pass pass, const Tensor& input) const override {
    const auto first = static_cast<std::ptrdiff_t>(input_.size() - output_.size());
    return {first == 0 ? input.reshaped(output_) : slice(pass, input, first, output_),
            [=, this](const Tensor& output_gradient) {
              if (!input.wants_gradient) return Tensor{};
              return first == 0 ? output_gradient.reshaped(input_) : slice(pass, output_gradient, -first, input_);
            }};
  }

 private:
  Shape input_;
  Shape output_;
};

}  // namespace

LayerPtr dense(ParameterLayout& layout, const std::string& name, Shape input, const DenseSettings& settings) {
  LayerPtr linear = std::make_shared<DenseLayer>(layout, name, input, settings);
  if (!settings.activation) return linear;
  auto both = std::make_shared<Sequence>(input);
  both->add(linear);
  both->add(activation(linear->output_shape(), *settings.activation));
  return both;
}

LayerPtr activation(Shape input, Activation kind) { return std::make_shared<ActivationLayer>(input, kind); }

LayerPtr layer_norm(ParameterLayout& layout, const std::string& name, Shape input) {
  return layer_norm(layout, name, input, layer_norm_epsilon);
}

LayerPtr layer_norm(ParameterLayout& layout, const std::string& name, Shape input, float epsilon) {
  return std::make_shared<LayerNormLayer>(layout, name, input, epsilon);
}

LayerPtr positions(ParameterLayout& layout, const std::string& name, Shape input) {
  return std::make_shared<PositionsLayer>(layout, name, input);
}

LayerPtr softmax(Shape input, std::size_t group, double temperature) {
  return std::make_shared<SoftmaxLayer>(input, group, temperature);
}

LayerPtr flatten(Shape input) { return std::make_shared<TailLayer>(input, input.size()); }

LayerPtr last_step(Shape input) { return std::make_shared<TailLayer>(input, input.channels); }

}  // namespace barq::nn
