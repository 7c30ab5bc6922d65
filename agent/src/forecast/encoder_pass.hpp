#pragma once

#include <memory>
#include <span>
#include <vector>

#include "barq/agent/forecast.hpp"

namespace barq::agent {

/// The first `count` features of each of these rows, end to end.
std::vector<float> leading_features(const env::Features& features, env::Range rows, std::size_t count);

/// The mean output of some encoders, in fp32.
class EncoderPass {
 public:
  EncoderPass(const kernels::Device& device, const nn::NetworkSpec& network,
              std::span<const std::vector<float>> arenas);

  /// One for each bar of `range`. A window that starts before the first bar reads zeros there.
  std::vector<float> outputs(const env::Features& features, env::Range range) const;

 private:
  std::size_t window_;
  std::size_t features_;
  nn::Batch batch_;
  std::unique_ptr<nn::Engine> engine_;
  kernels::Plan plan_;
};

}  // namespace barq::agent
