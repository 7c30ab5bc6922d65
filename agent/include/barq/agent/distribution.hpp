#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "barq/agent/settings.hpp"

// Return distributions on the host: probabilities over evenly spaced atoms.
namespace barq::agent {

struct Support {
  double vmin = -10;
  double vmax = 10;
  std::size_t atoms = 51;

  double step() const { return (vmax - vmin) / static_cast<double>(atoms - 1); }
  double atom(std::size_t index) const { return vmin + step() * static_cast<double>(index); }
  std::vector<double> values() const;

  /// A dqn or quantile network's output x stands for the return centre() + x * output_unit().
  double centre() const { return (vmin + vmax) / 2; }
  double output_unit() const { return (vmax - vmin) / 8; }

  bool operator==(const Support&) const = default;
};

struct ChoiceRule {
  Choice kind = Choice::mean;
  double cvar_alpha = 0.1;

  bool operator==(const ChoiceRule&) const = default;
};

double mean(const Support& support, std::span<const float> probabilities);

/// The mean of the worst `alpha` of the mass.
double cvar(const Support& support, std::span<const float> probabilities, double alpha);

/// The mass above 0, with each atom's mass spread evenly over one step: atom z counts clamp(z / step + 0.5, 0, 1).
double gain_probability(const Support& support, std::span<const float> probabilities);

/// The return below which `level` of the mass lies, with each atom's mass spread evenly over one step.
double quantile(const Support& support, std::span<const float> probabilities, double level);

/// The rule takes the first allowed action with the highest score. `mode` scores the first likeliest atom plus
/// (mean - vmin) / (2 * atoms), which is under half a step and only breaks ties.
double score(const Support& support, std::span<const float> probabilities, const ChoiceRule& rule);

/// How a network's outputs for one position become a distribution for each action.
///
/// The outputs are [actions][row()], followed with `dueling` by one shared row V; an action's row A then counts as
/// V + A - the mean of the actions' rows. c51 takes a softmax of the row. Otherwise each number is a return (see
/// Support::output_unit) of equal weight, which is clamped to the support and split between the two nearest atoms.
struct ValueHead {
  Algorithm algorithm = Algorithm::c51;
  std::size_t atoms = 51;
  bool dueling = false;

  /// The side inputs are the position, one-hot in the order of env::Action, and then the open profit if this is set.
  bool reads_profit = false;

  std::size_t row() const { return algorithm == Algorithm::dqn ? 1 : atoms; }
  std::size_t outputs() const { return (dueling ? 4 : 3) * row(); }
  std::size_t side_inputs() const { return reads_profit ? 4 : 3; }

  /// [actions][atoms]
  std::vector<float> probabilities(std::span<const float> network_outputs) const;

  bool operator==(const ValueHead&) const = default;
};

}  // namespace barq::agent
