#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "barq/agent/pretraining.hpp"

namespace barq::agent {

struct SampleSettings {
  std::size_t bars = 1000;
  std::size_t paths = 1;
  double temperature = 1;  ///< Divides the logits; 0 always takes the likeliest token.
  std::size_t top_k = 0;   ///< Keeps only this many of the likeliest tokens; 0 keeps all.
  double top_p = 1;        ///< Then keeps the fewest likeliest tokens that hold this share of what is left.
  std::uint64_t seed = 1;
};

/// Throws an InputError that names the setting which is out of range.
void validate(const SampleSettings& settings);

/// Each token's chance under the settings. A logit of minus infinity rules its token out.
std::vector<double> token_chances(std::span<const float> logits, const SampleSettings& settings);

/// Continues `bars`, the history on which `model` was trained, past its end. Each new bar is a training bar of the
/// sampled token, scaled to the last close, at the history's next usual time of the week.
///
/// A path starts with the env::bars_needed(features) real bars that its first decision reads. It does not depend on the
/// number of paths.
std::vector<env::Bars> sample_bars(const kernels::Device& device, const Pretrained& model, const env::Bars& bars,
                                   const env::FeatureSettings& features, const env::Scaler& scaler,
                                   const SampleSettings& settings, const PretrainProgress& progress = {});

}  // namespace barq::agent
