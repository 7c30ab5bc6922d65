#pragma once

#include <cstddef>
#include <vector>

#include "barq/env/bars.hpp"

namespace barq::agent {

/// Turns a bar into one of a few tokens by its move from the last close and its two shadows, each as a log ratio.
class Tokenizer {
 public:
  Tokenizer() = default;

  /// Cuts each of the three at its quantiles in `train`, which must not include bar 0.
  Tokenizer(const env::Bars& bars, env::Range train, std::size_t move_bins, std::size_t shadow_bins);

  std::size_t size() const { return (move_.size() + 1) * (upper_.size() + 1) * (lower_.size() + 1); }

  /// It reads `bar` and the close before it.
  std::size_t token(const env::Bars& bars, std::size_t bar) const;

  bool operator==(const Tokenizer&) const = default;

 private:
  // The edges between bins. A value on an edge falls in the lower bin.
  std::vector<double> move_;
  std::vector<double> upper_;
  std::vector<double> lower_;
};

}  // namespace barq::agent
