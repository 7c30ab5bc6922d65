#include "forecast/noise.hpp"

#include <array>
#include <limits>
#include <numeric>
#include <unordered_map>

#include "barq/kernels/plan.hpp"
#include "forecast/regression.hpp"

namespace barq::agent {
namespace {

/// A scale is learned well from far fewer bars than a centre needs.
constexpr std::size_t most_scale_rows = 40'000;

/// Added to each squared move. Prices on a coarse grid often do not move, which would drive a scale to 0.
constexpr double grid_variance = 0.0025;

constexpr double log_scale_limit = 4;

/// What a scale is fitted on: a row's terms, and in hindsight also the shadows and the volume of the bar that makes
/// the move. Those two say how noisy the move was and nothing of its direction, so they may weigh it in training.
class ScaleInputs {
 public:
  ScaleInputs(const ForecastSample& sample, bool hindsight)
      : terms(sample.single_terms({env::FeatureRole::given, env::FeatureRole::context, env::FeatureRole::harmonic})),
        sample_(sample),
        hindsight_(hindsight),
        columns_(sample.columns()) {
    const auto volume = std::find_if(sample.info.rbegin(), sample.info.rend(),
                                     [](const env::FeatureInfo& feature) { return feature.name == "volume_1"; });
    volume_ = static_cast<std::size_t>(sample.info.rend() - volume) - 1;
  }

  std::size_t size() const { return terms.size() + (hindsight_ ? 2 : 0); }

  void read(std::size_t row, std::span<float> out) {
    sample_.read(row, columns_);
    for (std::size_t term = 0; term < terms.size(); ++term) out[term] = columns_[terms[term].first];
    if (!hindsight_) return;
    const env::Bars& bars = *sample_.history(row).bars;
    const std::size_t next = sample_.places[row].bar + 1;
    const double shadows = bars.high[next] - bars.low[next] - std::abs(bars.close[next] - bars.open[next]);
    const double in_sigmas = std::clamp(shadows / bars.open[next] / sample_.sigma[row], 0.0, 20.0);
    out[terms.size()] = static_cast<float>(std::log(0.1 + in_sigmas));
    out[terms.size() + 1] =
        std::clamp(sample_.history(row).features->row(next)[volume_], -forecast_limit, forecast_limit);
  }

  const std::vector<ForecastTerm> terms;

 private:
  const ForecastSample& sample_;
  bool hindsight_;
  std::size_t volume_ = 0;
  std::vector<float> columns_;
};

double log_scale_of(const std::vector<double>& coefficients, const float* inputs) {
  const double sum = std::inner_product(coefficients.begin(), coefficients.end(), inputs, 0.0);
  return std::clamp(sum, -log_scale_limit, log_scale_limit);
}

/// Maximum likelihood for a Student t whose log scale is linear in the inputs, by Fisher scoring.
class ScaleFit {
 public:
  ScaleFit(ScaleInputs& inputs, std::span<const float> values) : coefficients(inputs.size()), gram_(inputs.size()) {
    const std::size_t size = inputs.size();
    const std::size_t count = std::min(values.size(), most_scale_rows);
    rows_.resize(count * size);
    for (std::size_t index = 0; index < count; ++index) {
      const std::size_t row = index * values.size() / count;
      const std::span<float> own = std::span(rows_).subspan(index * size, size);
      inputs.read(row, own);
      squares_.push_back(values[row] * values[row] + grid_variance);
      for (std::size_t a = 0; a < size; ++a) {
        for (std::size_t b = 0; b < size; ++b) gram_.at(a, b) += own[a] * own[b];
      }
    }
    std::vector<double> sorted = squares_;
    std::nth_element(sorted.begin(), sorted.begin() + static_cast<std::ptrdiff_t>(count / 2), sorted.end());
    coefficients.front() = std::log(sorted[count / 2]) / 2 + 0.3;
  }

  void improve(double degrees, std::size_t steps) {
    // Each coefficient but the constant is normal about 0 with a deviation of 0.15, which tames short histories.
    constexpr double precision = 44;
    for (std::size_t step = 0; step < steps; ++step) {
      Evidence evidence{gram_, std::vector<double>(coefficients.size())};
      for (double& value : evidence.information.values) value *= 2 * degrees / (degrees + 3);
      const std::vector<double> squares = standard_squares();
      for (std::size_t row = 0; row < squares.size(); ++row) {
        const double pull = (degrees + 1) * squares[row] / (degrees + squares[row]) - 1;
        for (std::size_t i = 0; i < coefficients.size(); ++i) evidence.score[i] += pull * rows_[row * gram_.size + i];
      }
      for (std::size_t i = 1; i < coefficients.size(); ++i) {
        evidence.information.at(i, i) += precision;
        evidence.score[i] -= precision * coefficients[i];
      }
      const std::vector<double> change = fit_ridge(evidence, 100);
      double largest = 0.5;
      for (const double value : change) largest = std::max(largest, std::abs(value));
      for (std::size_t i = 0; i < change.size(); ++i) coefficients[i] += change[i] * 0.5 / largest;
    }
  }

  /// Each choice is judged at its own best overall scale.
  double likeliest_degrees() const {
    const std::vector<double> squares = standard_squares();
    const auto count = static_cast<double>(squares.size());
    std::pair<double, double> best{-std::numeric_limits<double>::infinity(), 0};
    for (const double degrees : {3.0, 4.0, 6.0, 10.0, 30.0}) {
      double variance = 1;
      for (std::size_t step = 0; step < 6; ++step) {
        double sum = 0;
        for (const double square : squares) sum += square / (degrees * variance + square);
        variance *= (degrees + 1) * sum / count;
      }
      double sum = 0;
      for (const double square : squares) sum += std::log(1 + square / (degrees * variance));
      const double normaliser =
          std::tgamma((degrees + 1) / 2) / std::tgamma(degrees / 2) / std::sqrt(degrees * variance);
      best = std::max(best, {std::log(normaliser) - (degrees + 1) / 2 * sum / count, degrees});
    }
    return best.second;
  }

  /// Fits the degrees of freedom too, and gives them.
  double converge() {
    improve(5, 4);
    const double degrees = likeliest_degrees();
    improve(degrees, 3);
    return degrees;
  }

  std::vector<double> coefficients;

 private:
  std::vector<double> standard_squares() const {
    std::vector<double> squares(squares_.size());
    for (std::size_t row = 0; row < squares.size(); ++row) {
      squares[row] = squares_[row] * std::exp(-2 * log_scale_of(coefficients, &rows_[row * gram_.size]));
    }
    return squares;
  }

  std::vector<float> rows_;  ///< [rows][inputs]
  std::vector<double> squares_;
  SquareMatrix gram_;
};

std::vector<float> scale_of_rows(ScaleInputs& inputs, const std::vector<double>& coefficients, std::size_t rows) {
  std::vector<float> scale(rows);
  std::vector<float> own(inputs.size());
  for (std::size_t row = 0; row < rows; ++row) {
    inputs.read(row, own);
    scale[row] = static_cast<float>(std::exp(log_scale_of(coefficients, own.data())));
  }
  return scale;
}

/// The variance of a sum over the sources at one time, over what it would be if they were independent. It is the larger
/// for a term that all sources share and for one that follows each source's own moves.
double repeats_among_sources(const ForecastSample& sample, std::span<const float> score) {
  if (sample.sources.size() == 1) return 1;
  const std::size_t direction = sample.single_terms({env::FeatureRole::direction}).at(1).first;
  std::unordered_map<env::Time, std::size_t> times;
  std::vector<std::array<double, 2>> sums;
  std::array<double, 2> apart{1e-30, 1e-30};
  for (std::size_t row = 0; row < sample.size(); ++row) {
    const auto [entry, is_new] = times.emplace(sample.time(row), sums.size());
    if (is_new) sums.emplace_back();
    const std::array<double, 2> own{score[row], score[row] * sample.features_of(row)[direction]};
    for (std::size_t kind = 0; kind < 2; ++kind) {
      sums[entry->second].at(kind) += own.at(kind);
      apart.at(kind) += own.at(kind) * own.at(kind);
    }
  }
  double repeats = 1;
  for (std::size_t kind = 0; kind < 2; ++kind) {
    double together = 0;
    for (const auto& sum : sums) together += sum.at(kind) * sum.at(kind);
    repeats = std::max(repeats, together / apart.at(kind));
  }
  return repeats;
}

MoveEvidence move_evidence(const ForecastSample& sample) {
  ScaleInputs inputs(sample, true);
  ScaleFit fit(inputs, sample.move);
  const double degrees = fit.converge();
  const std::vector<float> scale = scale_of_rows(inputs, fit.coefficients, sample.size());

  MoveEvidence evidence;
  double curvature = 0;
  double score_squares = 1e-30;
  double information = 0;
  for (std::size_t row = 0; row < sample.size(); ++row) {
    const double move = sample.move[row];
    const double width = degrees * scale[row] * scale[row];
    const double score = (degrees + 1) * move / (width + move * move);
    evidence.score.push_back(static_cast<float>(score));
    evidence.information.push_back(static_cast<float>(1 / width));
    curvature += (degrees + 1) * (width - move * move) / ((width + move * move) * (width + move * move));
    score_squares += score * score;
    information += 1 / width;
  }
  // The t is only near the truth. Rescaled so, the score's variance equals its mean slope, as in a true likelihood.
  curvature = std::max(curvature, 0.1 * score_squares);
  evidence.repeats = repeats_among_sources(sample, evidence.score);
  const double trust = std::min(curvature / score_squares, 2.0) / evidence.repeats;
  for (float& value : evidence.score) value *= static_cast<float>(trust);
  for (float& value : evidence.information) value *= static_cast<float>(trust * curvature / information);
  return evidence;
}

}  // namespace

Noise fit_noise(const ForecastSample& sample) {
  ScaleInputs inputs(sample, false);
  ScaleFit fit(inputs, sample.move);
  const double degrees = fit.converge();
  return {{inputs.terms, fit.coefficients, degrees},
          scale_of_rows(inputs, fit.coefficients, sample.size()),
          move_evidence(sample)};
}

std::vector<float> fitted_scale(const ForecastSample& sample, std::span<const float> values, double degrees) {
  ScaleInputs inputs(sample, false);
  ScaleFit fit(inputs, values);
  fit.improve(degrees, 6);
  return scale_of_rows(inputs, fit.coefficients, sample.size());
}

}  // namespace barq::agent
