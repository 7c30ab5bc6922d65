#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "barq/agent/distribution.hpp"
#include "barq/env/device_market.hpp"
#include "barq/kernels/error.hpp"

// Fitting Vmin and Vmax, and saying when they do not fit.
namespace barq::agent {

/// The sum of reward[t + k] * gamma^k for each t whose sum misses under 1% of its weight, or the first tenth of them.
std::vector<double> discounted_returns(std::span<const double> rewards, double gamma);

/// A sample of the discounted returns that a support must hold.
struct ReturnSample {
  std::vector<double> returns;
  double low = 0;  ///< The range that `auto` covers; it includes 0.
  double high = 0;

  /// Takes in the returns of one more way to trade.
  void add(std::vector<double> more);
};

/// The returns of holding each allowed position through `range`, with and without the cost of changing to it.
ReturnSample sample_returns(const env::Market& market, env::Range range, double gamma);
/// The same over several markets, as one sample.
ReturnSample sample_returns(std::span<const env::MarketSlot> markets, double gamma);

/// Fills the bounds that are unset. When both are, 0 falls on an atom.
Support fit_support(const ReturnSample& sample, std::size_t atoms, std::optional<double> vmin = std::nullopt,
                    std::optional<double> vmax = std::nullopt);

/// Shares of the mass that lay beyond each end of a support.
struct ClippedMass {
  double low = 0;
  double high = 0;
};

/// `support_clipped` and `support_coarse`, with values to try. `learned` is the clipped mass of late training targets.
std::vector<Warning> support_warnings(const Support& support, const ReturnSample& sample, ClippedMass learned = {});

/// How a policy's distributions compare with the discounted returns that followed its decisions.
struct Calibration {
  std::size_t samples = 0;
  std::vector<double> levels;     ///< Of the predicted quantiles.
  std::vector<double> coverage;   ///< The share of realised returns below each; ideally the level itself.
  ClippedMass clipped;            ///< Of the realised returns.
  std::vector<double> atom_mass;  ///< The mean predicted distribution.
  std::size_t atoms_in_use = 0;   ///< The fewest atoms that hold 99% of `atom_mass`.
};

/// `probabilities` is [realised.size()][atoms].
Calibration calibrate(const Support& support, std::span<const float> probabilities, std::span<const double> realised);

}  // namespace barq::agent
