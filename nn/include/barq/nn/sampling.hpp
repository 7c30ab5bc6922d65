#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace barq::nn {

struct Sampling {
  double temperature = 1;  ///< Divides the logits; 0 always takes the likeliest token.
  std::size_t top_k = 0;   ///< Keeps only this many of the likeliest tokens; 0 keeps all.
  double top_p = 1;        ///< Then keeps the fewest likeliest tokens that hold this share of what is left.
};

/// Throws an InputError that names the setting which is out of range.
void validate(const Sampling& settings);

/// Each token's chance under the settings. A logit of minus infinity rules its token out.
std::vector<double> token_chances(std::span<const float> logits, const Sampling& settings);

/// The token at which the summed chances reach `unit`, a uniform draw from (0, 1).
std::size_t draw_token(std::span<const double> chances, double unit);

}  // namespace barq::nn
