#include "forecast/linear.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <numeric>

#include "base/parallel.hpp"
#include "forecast/products.hpp"

namespace barq::agent {
namespace {

using env::FeatureRole;

/// Each fit takes the likeliest pairs by its own rows alone.
constexpr std::size_t screened_pairs = 32;

/// The prior chance that an effect lies in a pair.
constexpr double pair_chance = 0.4;

/// One fit for each fold left out, then one on all rows.
constexpr std::size_t linear_fits = forecast_folds + 1;

/// A direction in a context is the usual kind of pair, such as a trend that holds only in one session.
double pair_weight(FeatureRole one, FeatureRole other) {
  if (one == FeatureRole::harmonic || other == FeatureRole::harmonic) return 0;
  return one != other || one == FeatureRole::given ? 1 : 0.15;
}

/// Places in SingleTerms::terms; 0 is the constant.
struct PairTerm {
  std::size_t first = 0;
  std::size_t second = 0;
  double chance = 0;
};

std::vector<PairTerm> all_pairs(const ForecastSample& sample, std::span<const ForecastTerm> singles) {
  std::vector<PairTerm> pairs;
  double total = 0;
  for (std::size_t first = 1; first < singles.size(); ++first) {
    for (std::size_t second = 1; second < first; ++second) {
      const double weight =
          pair_weight(sample.info[singles[first].first].role, sample.info[singles[second].first].role);
      if (weight > 0) pairs.push_back({first, second, weight});
      total += weight;
    }
  }
  for (PairTerm& pair : pairs) pair.chance /= total;
  return pairs;
}

std::vector<PairTerm> likeliest_pairs(std::span<const PairTerm> pairs, const SquareMatrix& scores,
                                      const SquareMatrix& information) {
  std::vector<std::pair<double, std::size_t>> ranked;
  for (std::size_t index = 0; index < pairs.size(); ++index) {
    const PairTerm& pair = pairs[index];
    const double own = information.at(pair.first, pair.second);
    if (own <= 0) continue;
    const double z = scores.at(pair.first, pair.second) / std::sqrt(own);
    ranked.emplace_back(-std::log(pair.chance) - log_bayes_factor(z), index);
  }
  std::sort(ranked.begin(), ranked.end());
  ranked.resize(std::min(ranked.size(), screened_pairs));
  std::vector<PairTerm> kept(ranked.size());
  std::transform(ranked.begin(), ranked.end(), kept.begin(), [&](const auto& entry) { return pairs[entry.second]; });
  return kept;
}

/// The single terms and every pair that some fit takes, with their sums.
struct LinearDesign {
  LinearDesign(const kernels::Device& device, const ForecastSample& sample, const MoveEvidence& evidence)
      : singles(sample), terms(singles.terms) {
    std::vector<ForecastTerm> squares;
    for (std::size_t index = 0; index < terms.size(); ++index) {
      squares.push_back({terms[index].first, terms[index].first});
      factors.push_back({index, 0, (1 - pair_chance) * singles.chances[index]});
    }
    scores = term_products(device, sample, terms, evidence.score);
    const FoldSums pair_information = term_products(device, sample, squares, evidence.information);
    const std::vector<PairTerm> pairs = all_pairs(sample, terms);

    std::map<ForecastTerm, std::size_t> known;
    for (std::size_t fit = 0; fit < linear_fits; ++fit) {
      std::vector<std::size_t>& own = taken.at(fit);
      own.resize(singles.terms.size());
      std::iota(own.begin(), own.end(), 0);
      for (const PairTerm& pair : likeliest_pairs(pairs, scores.without(fit), pair_information.without(fit))) {
        const ForecastTerm term{terms[pair.second].first, terms[pair.first].first};
        const auto [entry, is_new] = known.emplace(term, terms.size());
        if (is_new) {
          terms.push_back(term);
          factors.push_back({pair.first, pair.second, pair_chance * pair.chance});
        }
        own.push_back(entry->second);
      }
    }
    information = term_products(device, sample, terms, evidence.information);
  }

  Evidence evidence_of(SquareMatrix products, const SquareMatrix& single_scores) const {
    Evidence evidence{std::move(products)};
    for (const PairTerm& pair : factors) evidence.score.push_back(single_scores.at(pair.first, pair.second));
    return evidence;
  }

  SingleTerms singles;
  std::vector<ForecastTerm> terms;
  std::vector<PairTerm> factors;                            ///< [terms]
  std::array<std::vector<std::size_t>, linear_fits> taken;  ///< The terms of each fit, the single ones first.
  FoldSums scores;                                          ///< Of the single terms' products.
  FoldSums information;
};

struct LinearRecipe {
  bool pairs = false;
  bool sparse = false;
  double looseness = 0;  ///< Sparse: the prior odds of a first effect. Ridge: a coefficient's size in standard errors.
};

constexpr std::array<LinearRecipe, 9> linear_recipes{{{false, false, 0.3},
                                                      {false, false, 0.7},
                                                      {false, false, 1.5},
                                                      {false, false, 4},
                                                      {false, true, 1},
                                                      {false, true, 3},
                                                      {true, true, 1},
                                                      {true, true, 3},
                                                      {true, false, 4}}};

/// [design.terms]
std::vector<double> fit_recipe(const LinearDesign& design, const LinearRecipe& recipe, std::size_t fit) {
  const std::vector<std::size_t>& all = design.taken.at(fit);
  const auto taken = std::span(all).first(recipe.pairs ? all.size() : design.singles.terms.size());
  const Evidence evidence =
      design.evidence_of(design.information.without(fit), design.scores.without(fit)).of_terms(taken);
  std::vector<double> odds;
  for (const std::size_t term : taken) {
    odds.push_back(recipe.looseness * (recipe.pairs ? design.factors[term].chance : design.singles.chances[term]));
  }
  const std::vector<double> own = recipe.sparse ? fit_sparse(evidence, odds) : fit_ridge(evidence, recipe.looseness);
  std::vector<double> coefficients(design.terms.size());
  for (std::size_t index = 0; index < taken.size(); ++index) coefficients[taken[index]] = own[index];
  return coefficients;
}

}  // namespace

SingleTerms::SingleTerms(const ForecastSample& sample)
    : terms(sample.single_terms(
          {FeatureRole::given, FeatureRole::direction, FeatureRole::context, FeatureRole::harmonic})) {
  // A user who names a feature expects something of it.
  for (const ForecastTerm& term : terms) {
    chances.push_back(term.first < sample.one() && sample.info[term.first].role == FeatureRole::given ? 2 : 1);
  }
  const double total = std::accumulate(chances.begin(), chances.end(), 0.0);
  for (double& chance : chances) chance /= total;
}

std::vector<CentreCandidate> linear_candidates(const kernels::Device& device, const ForecastSample& sample,
                                               const MoveEvidence& evidence) {
  const LinearDesign design(device, sample, evidence);
  std::vector<CentreCandidate> candidates(linear_recipes.size());
  base::parallel_for(candidates.size(), [&](std::size_t index) {
    const LinearRecipe& recipe = linear_recipes.at(index);
    CentreCandidate& candidate = candidates[index];
    candidate = {.name = fmt::format("{}_{}_{}", recipe.pairs ? "pairs" : "linear", recipe.sparse ? "sparse" : "ridge",
                                     recipe.looseness),
                 .terms = design.terms,
                 .coefficients = fit_recipe(design, recipe, forecast_folds)};
    for (std::size_t fold = 0; fold < forecast_folds; ++fold) {
      const Evidence unseen = design.evidence_of(design.information.folds.at(fold), design.scores.folds.at(fold));
      candidate.gain += unseen.gain(candidate.unseen.emplace_back(fit_recipe(design, recipe, fold)));
    }
  });
  return candidates;
}

}  // namespace barq::agent
