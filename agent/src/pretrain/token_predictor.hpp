#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include "barq/agent/pretraining.hpp"

namespace barq::agent {

/// Runs a pretrained model in eval mode on a fixed number of windows at a time.
class TokenPredictor {
 public:
  TokenPredictor(const kernels::Device& device, const Pretrained& model, std::size_t rows);

  /// From up to [rows][window][features], the next token's logits: [rows][tokens].
  std::vector<float> logits(std::span<const float> windows) const;

 private:
  std::size_t tokens_;
  nn::Batch batch_;
  std::unique_ptr<nn::Engine> engine_;
  kernels::Plan plan_;
};

}  // namespace barq::agent
