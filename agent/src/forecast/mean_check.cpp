#include "forecast/mean_check.hpp"

#include <algorithm>
#include <numeric>

#include "forecast/linear.hpp"
#include "forecast/products.hpp"

namespace barq::agent {
namespace {

/// The prior odds that the mean is not the centre: in proportion to it, and otherwise.
constexpr double odds_of_slope = 0.25;
constexpr double odds_of_skew = 0.02;

std::vector<float> remainders(const ForecastSample& sample, const Noise& noise) {
  double information = 0;
  double precision = 0;
  for (std::size_t row = 0; row < sample.size(); ++row) {
    information += noise.evidence.information[row];
    precision += 1 / (noise.scale[row] * noise.scale[row]);
  }
  std::vector<float> rest(sample.size());
  for (std::size_t row = 0; row < sample.size(); ++row) {
    const double taken_up = noise.evidence.score[row] * noise.scale[row] * noise.scale[row] * precision / information;
    rest[row] = static_cast<float>(sample.move[row] - taken_up);
  }
  return rest;
}

/// The posterior mean of the remainders' slope on the centre: 0, or normal about it with a deviation of 1.
double remainder_slope(std::span<const float> rest, std::span<const float> centre, const Noise& noise) {
  double score = 0;
  double information = 0;
  double score_squares = 0;
  for (std::size_t row = 0; row < rest.size(); ++row) {
    const double weighted = centre[row] / (noise.scale[row] * noise.scale[row]);
    score += weighted * rest[row];
    information += weighted * centre[row];
    score_squares += weighted * rest[row] * weighted * rest[row];
  }
  if (score_squares <= 0) return 0;
  const double slope = score / information;
  const double variance = noise.evidence.repeats * score_squares / (information * information);
  const double shrink = 1 / (1 + variance);
  const double log_odds = std::log(odds_of_slope) + (std::log(1 - shrink) + shrink * slope * slope / variance) / 2;
  return shrink * slope / (1 + std::exp(-log_odds));
}

/// Turns the terms' products into those of each term less its mean. Term 0 is the constant.
void take_out_means(SquareMatrix& products, std::span<const double> means) {
  const SquareMatrix raw = products;
  for (std::size_t a = 0; a < raw.size; ++a) {
    for (std::size_t b = 0; b < raw.size; ++b) {
      products.at(a, b) += means[a] * (means[b] * raw.at(0, 0) - raw.at(0, b)) - means[b] * raw.at(a, 0);
    }
  }
}

}  // namespace

MeanCheck check_mean(const kernels::Device& device, const ForecastSample& sample, const Noise& noise,
                     std::span<const float> unseen_centre) {
  std::vector<float> rest = remainders(sample, noise);
  const double slope = remainder_slope(rest, unseen_centre, noise);
  MeanCheck check{1 + slope};
  for (std::size_t row = 0; row < rest.size(); ++row) rest[row] -= static_cast<float>(slope * unseen_centre[row]);

  // A near-normal fit gives the remainders' variance. Each score is still judged by its own spread, as they are wild.
  const std::vector<float> scale = fitted_scale(sample, rest, 100);
  std::vector<float> weights(rest.size());
  std::vector<float> squares(rest.size());
  for (std::size_t row = 0; row < rest.size(); ++row) {
    weights[row] = 1 / (scale[row] * scale[row]);
    rest[row] *= weights[row];
    squares[row] = rest[row] * rest[row] * static_cast<float>(noise.evidence.repeats);
  }
  SingleTerms singles(sample);
  Evidence evidence{term_products(device, sample, singles.terms, weights).without(forecast_folds),
                    term_sums(sample, singles.terms, rest)};
  SquareMatrix spread = term_products(device, sample, singles.terms, squares).without(forecast_folds);

  // The calm bars have nearly all the weight. A term must be 0 on them to stand alone for the wild ones.
  std::vector<double> means(singles.terms.size());
  for (std::size_t term = 1; term < means.size(); ++term) {
    means[term] = evidence.information.at(0, term) / evidence.information.at(0, 0);
    evidence.score[term] -= means[term] * evidence.score[0];
  }
  take_out_means(evidence.information, means);
  take_out_means(spread, means);

  double odds = 0;
  double dispersion = 1;
  double strongest = 0;
  for (std::size_t term = 0; term < singles.terms.size(); ++term) {
    singles.chances[term] *= odds_of_skew;
    if (spread.at(term, term) <= 0 || evidence.information.at(term, term) <= 0) continue;
    const double z = std::abs(evidence.score[term]) / std::sqrt(spread.at(term, term));
    odds += singles.chances[term] * std::exp(std::min(log_bayes_factor(z), 100.0));
    if (z > strongest) dispersion = spread.at(term, term) / evidence.information.at(term, term);
    strongest = std::max(strongest, z);
  }
  if (odds < 1) return check;
  for (double& value : evidence.score) value /= dispersion;
  for (double& value : evidence.information.values) value /= dispersion;
  check.skew = fit_sparse(evidence, singles.chances);
  check.skew[0] -= std::inner_product(means.begin(), means.end(), check.skew.begin(), 0.0);
  check.skew_terms = std::move(singles.terms);
  return check;
}

}  // namespace barq::agent
