#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "barq/nn/pass.hpp"

namespace barq::nn {

/// What recording a layer's forward pass gives.
struct Recorded {
  Tensor output;

  /// Called once, and only for a training pass. Given the output's gradient, it records the launches that write the
  /// parameters' gradients and returns the input's, which may be empty unless the input `wants_gradient`.
  std::function<Tensor(const Tensor& output_gradient)> backward;
};

/// A map from one row's [steps][channels] to another shape. A layer adds its parameters to a ParameterLayout when it
/// is constructed and owns no device memory. It changes neither its input nor its output's gradient.
class Layer {
 public:
  virtual ~Layer() = default;

  virtual Shape output_shape() const = 0;

  /// Records the launches for one group of rows. The engine calls it once for each group, when it is built.
  virtual Recorded forward(Pass pass, const Tensor& input) const = 0;

  /// Floating-point operations in the matrix products of one row's forward pass.
  virtual double flops() const { return 0; }
};

using LayerPtr = std::shared_ptr<const Layer>;

/// Layers one after another. With none, it passes its input on.
class Sequence final : public Layer {
 public:
  Sequence() = default;
  explicit Sequence(Shape input) : input_(input) {}

  /// `layer` must have been made for the present output_shape().
  void add(LayerPtr layer) { layers_.push_back(std::move(layer)); }

  Shape input_shape() const { return input_; }
  Shape output_shape() const override { return layers_.empty() ? input_ : layers_.back()->output_shape(); }
  Recorded forward(Pass pass, const Tensor& input) const override;
  double flops() const override;

 private:
  Shape input_;
  std::vector<LayerPtr> layers_;
};

}  // namespace barq::nn
