#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <string>

#include "barq/nn/layers.hpp"

// The parts of transformers such as GPT-2 and Llama.
namespace barq::nn {

/// x / sqrt(mean(x^2) + epsilon) * NAME.gain, over the channels of each step.
LayerPtr rms_norm(ParameterLayout& layout, const std::string& name, Shape input, float epsilon = 1e-6F);

/// down(activation(gate(x)) * up(x)), with the dense layers NAME.{gate,up,down}. `hidden` describes the gate.
LayerPtr gated_feed_forward(ParameterLayout& layout, const std::string& name, Shape input, const DenseSettings& hidden);

/// A dense layer without bias whose matrix is the transpose of `table`, an embedding of the same network. The table's
/// gradient is the sum of both layers'.
LayerPtr tied_dense(const ParameterLayout& layout, const std::string& table, Shape input);

/// The keys and values of the steps that networks have already passed, so that they need only pass the new ones.
/// Networks that differ in their input's steps may share one. Each must run in eval mode, with one group of rows.
class KeyValueCache {
 public:
  /// `capacity` is in steps of each row.
  KeyValueCache(const kernels::Device& device, std::size_t capacity);

  /// Says that the next pass brings `steps` steps from number `first` on. The cache keeps those before.
  void seek(std::size_t first, std::size_t steps) const;

  std::size_t capacity() const { return capacity_; }

  /// For layers: the number of a pass's first step, and a layer's [agents][rows][capacity][channels].
  const kernels::Buffer<std::int32_t>& position() const { return position_; }
  kernels::Buffer<float> entries(const Pass& pass, const std::string& layer, std::size_t channels);

 private:
  std::size_t capacity_;
  kernels::Buffer<std::int32_t> position_;
  std::map<std::string, kernels::Buffer<float>> entries_;
};

/// Adds to each step its row of NAME [places][channels]. With a cache, steps count from its position.
LayerPtr learned_positions(ParameterLayout& layout, const std::string& name, Shape input, std::size_t places,
                           const std::shared_ptr<KeyValueCache>& cache = {});

struct SelfAttentionSettings {
  std::size_t heads = 4;
  std::size_t key_heads = 0;  ///< Of keys and values, each shared by a run of heads; 0 means `heads`.
  std::size_t key_size = 0;   ///< 0 means channels / heads.
  bool causal = true;
  bool bias = true;

  /// Above 0, channels i and i + key_size / 2 of each query and key turn by step / rotary_base^(2 i / key_size).
  double rotary_base = 0;

  std::shared_ptr<KeyValueCache> cache;
};

/// Attention alone, with the dense layers NAME.{query,key_value,output}. key_value gives all keys, head by head, and
/// then all values.
LayerPtr self_attention(ParameterLayout& layout, const std::string& name, Shape input,
                        const SelfAttentionSettings& settings);

}  // namespace barq::nn
