#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include "barq/nn/engine.hpp"
#include "barq/nn/layer.hpp"

namespace barq::nn {

/// Layers and their parameters. Build one from a NetworkSpec, or by hand to use layers of your own.
struct Network {
  ParameterLayout layout;
  Sequence encoder;  ///< Reads [window][features]. Its output, flattened, is the encoding.
  std::size_t side_inputs = 0;

  /// Reads [1][encoding + side_inputs] and runs once for each variant. Left as it is, the outputs are the encodings.
  Sequence head;

  bool has_head() const { return head.input_shape().size() > 0; }

  /// For each row and variant.
  std::size_t outputs() const {
    return has_head() ? head.output_shape().size() : encoder.output_shape().size() + side_inputs;
  }
};

/// Throws an InputError where `spec` is not valid.
Network build_network(const NetworkSpec& spec);

/// An fp32 engine for any network, in the device's style.
std::unique_ptr<Engine> make_engine(const kernels::Device& device, const Network& network, const Batch& batch,
                                    const Weights& weights);

/// The same with bf16 products and attention, where `precision` and the device allow them.
std::unique_ptr<Engine> make_engine(const kernels::Device& device, const Network& network, const Batch& batch,
                                    const Weights& weights, Precision precision,
                                    std::vector<Warning>* warnings = nullptr);

/// An fp32 engine that stops before the head: the batch's outputs are [agents][rows][encoding_size(spec)]. It reads no
/// side inputs, and `variants` must be 1.
std::unique_ptr<Engine> make_encoder_engine(const kernels::Device& device, const NetworkSpec& spec, const Batch& batch,
                                            const Weights& weights);

/// One agent's head on the host, for side inputs that are known only one row at a time.
class HostHead {
 public:
  /// Copies the head's part of one agent's `weights`.
  HostHead(const NetworkSpec& spec, std::span<const float> weights);

  std::vector<float> outputs(std::span<const float> encoding, std::span<const float> side_inputs) const;

 private:
  struct Matrix {
    std::vector<float> weight;  ///< [inputs][outputs]
    std::vector<float> bias;
  };

  std::vector<Matrix> matrices_;
};

/// How much the last step attends to each step in the last attention block: [windows][heads][steps], where each head's
/// shares sum to 1. Empty for a network without attention.
struct AttentionWeights {
  std::size_t heads = 0;
  std::size_t steps = 0;
  std::vector<float> shares;
};

/// `weights` are one agent's, and `windows` is [windows][window][features].
AttentionWeights attention_weights(const kernels::Device& device, const NetworkSpec& spec,
                                   std::span<const float> weights, std::span<const float> windows);

}  // namespace barq::nn
