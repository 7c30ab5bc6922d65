#pragma once

#include <cstddef>

namespace barq::agent {

/// The scenario's `training.pretrain` section.
struct PretrainSettings {
  std::size_t updates = 0;  ///< 0 turns pretraining off.
  std::size_t batch = 32;
  double learning_rate = 0.003;  ///< After a short warm-up it falls along a cosine.
  std::size_t move_bins = 8;
  std::size_t shadow_bins = 3;

  bool operator==(const PretrainSettings&) const = default;
};

}  // namespace barq::agent
