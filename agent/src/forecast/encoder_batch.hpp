#pragma once

#include <cstdint>
#include <span>

#include "barq/env/bars.hpp"
#include "barq/nn/optimizer.hpp"

namespace barq::agent {

/// What the encoders learn from, on the device.
struct EncoderCorpus {
  EncoderCorpus(const kernels::Device& device, std::size_t steps, std::size_t features, std::size_t rows)
      : series(device, steps * features), ends(device, rows), scores(device, rows), information(device, rows) {}

  kernels::Buffer<float> series;       ///< [steps][features], the sources end to end
  kernels::Buffer<std::int32_t> ends;  ///< [rows]: each row's step
  kernels::Buffer<float> scores;       ///< [rows]; these two over the mean information
  kernels::Buffer<float> information;
};

/// Draws each encoder's batch from the rows outside its gap, and turns its outputs into gradients.
class EncoderBatch {
 public:
  /// `states` counts each encoder's updates.
  EncoderBatch(const kernels::Device& device, EncoderCorpus corpus, nn::Batch batch, std::span<const env::Range> gaps,
               kernels::Buffer<nn::OptimizerState> states, std::uint64_t seed);

  void record_draw(kernels::Plan& plan) const;
  void record_gradients(kernels::Plan& plan) const;

 private:
  EncoderCorpus corpus_;
  nn::Batch batch_;
  kernels::Buffer<nn::OptimizerState> states_;
  std::uint64_t seed_;
  kernels::Program program_;
  kernels::Grid grid_;
  kernels::Buffer<std::int32_t> gaps_;   ///< [agents][first row, length]
  kernels::Buffer<std::int32_t> drawn_;  ///< [agents][batch]
};

}  // namespace barq::agent
