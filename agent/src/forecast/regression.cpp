#include "forecast/regression.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <numeric>

namespace barq::agent {
namespace {

constexpr std::size_t single_effects = 6;
constexpr std::size_t sparse_rounds = 8;

/// A term with less information than this was constant at 0.
constexpr double least_information = 1e-9;

/// An effect's size in standard errors is drawn from a mix of these normals.
struct EffectSize {
  double chance;
  double deviation;
};
constexpr std::array<EffectSize, 3> effect_sizes{{{0.45, 2.5}, {0.45, 6}, {0.1, 30}}};

struct EffectPosterior {
  double log_factor = 0;
  double shrink = 0;  ///< The posterior mean over the least-squares estimate.
};

EffectPosterior effect_posterior(double z) {
  double total = 0;
  double shrunk = 0;
  // The widest normal has the largest exponent, which is taken out so that none overflows.
  const double widest = effect_sizes.back().deviation * effect_sizes.back().deviation;
  const double top = z * z / 2 * widest / (1 + widest);
  for (const EffectSize& size : effect_sizes) {
    const double variance = size.deviation * size.deviation;
    const double shrink = variance / (1 + variance);
    const double factor = size.chance * std::exp(z * z / 2 * shrink - top) / std::sqrt(1 + variance);
    total += factor;
    shrunk += factor * shrink;
  }
  return {top + std::log(total), shrunk / total};
}

/// The posterior mean of one effect, which is absent or lies in exactly one term.
std::vector<double> single_effect(const SquareMatrix& information, std::span<const double> score,
                                  std::span<const double> odds, double discount) {
  std::vector<double> logs(score.size(), -std::numeric_limits<double>::infinity());
  logs.push_back(0);
  std::vector<double> effect(score.size());
  for (std::size_t term = 0; term < score.size(); ++term) {
    const double own = information.at(term, term);
    if (own < least_information) continue;
    const EffectPosterior posterior = effect_posterior(score[term] / std::sqrt(own));
    logs[term] = std::log(discount * odds[term]) + posterior.log_factor;
    effect[term] = posterior.shrink * score[term] / own;
  }
  const std::vector<double> chances = normalised_weights(std::move(logs));
  for (std::size_t term = 0; term < score.size(); ++term) effect[term] *= chances[term];
  return effect;
}

}  // namespace

std::vector<double> SquareMatrix::times(std::span<const double> vector) const {
  std::vector<double> product(size);
  for (std::size_t row = 0; row < size; ++row) {
    product[row] = std::inner_product(vector.begin(), vector.end(), &values[row * size], 0.0);
  }
  return product;
}

double Evidence::gain(std::span<const double> coefficients) const {
  const std::vector<double> explained = information.times(coefficients);
  double sum = 0;
  for (std::size_t term = 0; term < score.size(); ++term)
    sum += coefficients[term] * (score[term] - explained[term] / 2);
  return sum;
}

Evidence Evidence::of_terms(std::span<const std::size_t> terms) const {
  Evidence part{SquareMatrix(terms.size())};
  for (std::size_t row = 0; row < terms.size(); ++row) {
    part.score.push_back(score[terms[row]]);
    for (std::size_t column = 0; column < terms.size(); ++column) {
      part.information.at(row, column) = information.at(terms[row], terms[column]);
    }
  }
  return part;
}

std::vector<double> fit_ridge(const Evidence& evidence, double spread) {
  // Cholesky's factor overwrites the lower triangle.
  SquareMatrix factor = evidence.information;
  std::vector<double> solution = evidence.score;
  const std::size_t size = factor.size;
  for (std::size_t row = 0; row < size; ++row) {
    const double penalty = factor.at(row, row) / (spread * spread) + least_information;
    double* own = &factor.at(row, 0);
    for (std::size_t column = 0; column < row; ++column) {
      own[column] -= std::inner_product(own, own + column, &factor.at(column, 0), 0.0);
      own[column] /= factor.at(column, column);
    }
    own[row] = std::sqrt(penalty + std::max(own[row] - std::inner_product(own, own + row, own, 0.0), 0.0));
    solution[row] = (solution[row] - std::inner_product(own, own + row, solution.data(), 0.0)) / own[row];
  }
  for (std::size_t row = size; row-- > 0;) {
    solution[row] /= factor.at(row, row);
    for (std::size_t column = 0; column < row; ++column) solution[column] -= factor.at(row, column) * solution[row];
  }
  return solution;
}

double log_bayes_factor(double z) { return effect_posterior(z).log_factor; }

std::vector<double> fit_sparse(const Evidence& evidence, std::span<const double> odds) {
  const std::size_t size = evidence.score.size();
  std::vector<std::vector<double>> effects(single_effects, std::vector<double>(size));
  std::vector<double> total(size);
  for (std::size_t round = 0; round < sparse_rounds; ++round) {
    for (std::size_t index = 0; index < single_effects; ++index) {
      std::vector<double>& effect = effects[index];
      for (std::size_t term = 0; term < size; ++term) total[term] -= effect[term];
      std::vector<double> left = evidence.information.times(total);
      for (std::size_t term = 0; term < size; ++term) left[term] = evidence.score[term] - left[term];
      effect = single_effect(evidence.information, left, odds, 1 / static_cast<double>(index + 1));
      for (std::size_t term = 0; term < size; ++term) total[term] += effect[term];
    }
  }
  return total;
}

std::vector<double> normalised_weights(std::vector<double> logs) {
  const double top = *std::max_element(logs.begin(), logs.end());
  double sum = 0;
  for (double& value : logs) sum += value = std::exp(value - top);
  for (double& value : logs) value /= sum;
  return logs;
}

}  // namespace barq::agent
