#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <map>

#include "barq/kernels/error.hpp"
#include "c51/series.hpp"
#include "forecast/agent_inputs.hpp"
#include "forecast/encoder.hpp"
#include "forecast/linear.hpp"
#include "forecast/mean_check.hpp"
#include "forecast/products.hpp"
#include "forecast/shares.hpp"

namespace barq::agent {
namespace {

/// A model with less weight is left out, which spares the encoder's passes.
constexpr double least_weight = 0.01;

/// How Forecast::ahead weighs each bar against the one before it.
constexpr float ahead_decay = 0.9F;

using TermSum = std::map<ForecastTerm, double>;

void add_terms(TermSum& sum, std::span<const ForecastTerm> terms, std::span<const double> coefficients, double factor) {
  for (std::size_t index = 0; index < terms.size(); ++index) {
    if (factor * coefficients[index] != 0) sum[terms[index]] += factor * coefficients[index];
  }
}

std::vector<float> values_of(const ForecastSample& sample, const TermSum& sum, env::Range rows) {
  std::vector<ForecastTerm> terms;
  std::vector<float> coefficients;
  for (const auto& [term, coefficient] : sum) {
    terms.push_back(term);
    coefficients.push_back(static_cast<float>(coefficient));
  }
  std::vector<float> values(rows.size());
  std::vector<float> columns(sample.columns());
  for (std::size_t row = rows.begin; row < rows.end; ++row) {
    sample.read(row, columns);
    values[row - rows.begin] = sum_of_terms(terms, coefficients, columns);
  }
  return values;
}

/// An agent that reads the cost of a trade serves symbols of any volatility, so it knows moves in sigmas alone.
bool reads_cost(std::span<const env::FeatureInfo> info) {
  return std::any_of(info.begin(), info.end(), [](auto& one) { return one.role == env::FeatureRole::cost; });
}

std::vector<std::size_t> passed_features(std::span<const env::FeatureInfo> info) {
  const env::FeatureRole unit = reads_cost(info) ? env::FeatureRole::cost : env::FeatureRole::volatility;
  std::vector<std::size_t> passed;
  for (std::size_t feature = 0; feature < info.size(); ++feature) {
    if (info[feature].role == env::FeatureRole::day || info[feature].role == unit) passed.push_back(feature);
  }
  return passed;
}

/// All that the settings decide.
Forecast forecast_layout(const ForecastSettings& settings) {
  const std::vector<env::FeatureInfo> info = env::describe_features(settings.features);
  const auto sigma =
      std::find_if(info.begin(), info.end(), [](auto& one) { return one.role == env::FeatureRole::volatility; });
  if (sigma == info.end() || settings.features.horizon < 2 || settings.scaler.scale.size() != info.size()) {
    throw InputError("a forecast needs features with a horizon, and their scaler. Set it from forecast_horizon()");
  }
  const auto feature = static_cast<std::size_t>(sigma - info.begin());
  const float scale = settings.scaler.scale[feature];
  return {.features = info.size(),
          .encoder = encoder_network(settings),
          .sigma_feature = feature,
          .sigma_centre = settings.scaler.centre[feature],
          .sigma_deviation = scale > 0 ? 1 / scale : 0,
          .passed = passed_features(info),
          .move_unit = reads_cost(info) ? 0 : 1e4F};
}

/// In proportion to each model's out-of-fold likelihood. Zero takes all unless another model beats it.
std::vector<ForecastFindings::Candidate> weigh_candidates(std::span<const CentreCandidate> candidates) {
  const bool beaten = std::any_of(candidates.begin(), candidates.end(), [](auto& one) { return one.gain > 0; });
  std::vector<double> gains(candidates.size());
  std::transform(candidates.begin(), candidates.end(), gains.begin(), [](auto& one) { return one.gain; });
  const std::vector<double> weights = normalised_weights(gains);
  std::vector<ForecastFindings::Candidate> models;
  double total = 0;
  for (std::size_t index = 0; index < candidates.size(); ++index) {
    const bool counts = beaten ? weights[index] >= least_weight : candidates[index].terms.empty();
    total += models
                 .emplace_back(
                     ForecastFindings::Candidate{candidates[index].name, counts ? weights[index] : 0, gains[index]})
                 .weight;
  }
  for (ForecastFindings::Candidate& model : models) model.weight /= total;
  return models;
}

/// The weighted models' centre, checked against the mean. The sample's encoder column is out of fold.
TermSum checked_mean(const kernels::Device& device, const ForecastSample& sample, const Noise& noise,
                     std::span<const CentreCandidate> candidates, ForecastFindings& findings) {
  std::vector<float> unseen_centre;
  for (std::size_t fold = 0; fold < forecast_folds; ++fold) {
    TermSum centre;
    for (std::size_t index = 0; index < candidates.size(); ++index) {
      add_terms(centre, candidates[index].terms, candidates[index].unseen[fold], findings.models[index].weight);
    }
    const std::vector<float> values = values_of(sample, centre, sample.fold(fold));
    unseen_centre.insert(unseen_centre.end(), values.begin(), values.end());
  }
  const MeanCheck check = check_mean(device, sample, noise, unseen_centre);
  findings.mean_over_centre = check.mean_over_centre;
  findings.skewed = !check.skew.empty();

  TermSum mean;
  for (std::size_t index = 0; index < candidates.size(); ++index) {
    add_terms(mean, candidates[index].terms, candidates[index].coefficients,
              findings.models[index].weight * check.mean_over_centre);
  }
  add_terms(mean, check.skew_terms, check.skew, 1);
  return mean;
}

/// Regresses the later bars' forecasts on the terms. They hold little noise, so it needs little shrinking.
std::vector<double> fit_ahead(const ForecastSample& sample, std::span<const ForecastTerm> terms, SquareMatrix products,
                              std::span<const float> mean) {
  std::vector<float> later(sample.size());
  std::vector<float> running(sample.sources.size());
  for (std::size_t row = sample.size(); row-- > 0;) {
    float& own = running[sample.places[row].source];
    later[row] = own;
    own = ahead_decay * own + (1 - ahead_decay) * mean[row];
  }
  return fit_ridge({std::move(products), term_sums(sample, terms, later)},
                   std::sqrt(static_cast<double>(sample.size()) / 100));
}

/// Sets the terms and the three outputs' coefficients, and gives the terms' products.
SquareMatrix set_outputs(const kernels::Device& device, const ForecastSample& sample, const TermSum& mean,
                         const ScaleModel& scale, Forecast& forecast) {
  TermSum log_scale;
  add_terms(log_scale, scale.terms, scale.log_scale, 1);
  TermSum all = mean;
  for (const ForecastTerm& term : SingleTerms(sample).terms) all.try_emplace(term);
  for (const auto& [term, coefficient] : all) {
    forecast.terms.push_back(term);
    forecast.mean.push_back(static_cast<float>(coefficient));
    forecast.log_scale.push_back(static_cast<float>(log_scale[term]));
  }
  SquareMatrix products =
      term_products(device, sample, forecast.terms, std::vector<float>(sample.size(), 1)).without(forecast_folds);
  const std::vector<double> ahead =
      fit_ahead(sample, forecast.terms, products, values_of(sample, mean, {0, sample.size()}));
  forecast.ahead.assign(ahead.begin(), ahead.end());
  return products;
}

/// Fits the agent's scaler and the quantiles.
void measure_outputs(const ForecastSample& sample, Forecast& forecast) {
  env::Features inputs{.count = forecast.agent_inputs()};
  inputs.values.reserve(sample.size() * inputs.count);
  std::vector<double> residuals(sample.size());
  std::vector<float> columns(sample.columns());
  for (std::size_t row = 0; row < sample.size(); ++row) {
    sample.read(row, columns);
    const BarForecast own(forecast, sample.features_of(row), columns);
    own.append_inputs(forecast, sample.features_of(row), inputs.values);
    residuals[row] = (sample.move[row] - own.mean) / std::exp(own.log_scale);
  }
  forecast.scaler = env::Scaler::fit(inputs, {0, sample.size()});
  for (const double level : forecast_levels) {
    const auto place = residuals.begin() + static_cast<std::ptrdiff_t>(level * static_cast<double>(residuals.size()));
    std::nth_element(residuals.begin(), place, residuals.end());
    forecast.quantiles.push_back(*place);
  }
}

}  // namespace

std::size_t forecast_horizon(std::size_t training_bars) {
  return training_bars < 64 ? 0 : std::min(std::bit_floor(training_bars / 8), env::max_horizon);
}

nn::NetworkSpec forecast_agent_network(const nn::NetworkSpec& network, const env::FeatureSettings& features) {
  const Forecast layout{.passed = passed_features(env::describe_features(features))};
  return {.window = 1,
          .features = layout.agent_inputs(),
          .encoder = {.kind = nn::EncoderKind::mlp, .width = 32, .hidden = {}},
          .head = network.head};
}

std::optional<Forecast> fit_forecast(const kernels::Device& device, std::span<const ForecastSource> sources,
                                     const ForecastSettings& settings, const ForecastProgress& progress) {
  Forecast forecast = forecast_layout(settings);
  for (const ForecastSource& source : sources) {
    require_history(source.history, {.features = forecast.features});
    require_windows(source.history, 1, source.train, "training");
  }
  ForecastSample sample(sources, settings.features, forecast);
  const Noise noise = fit_noise(sample);

  std::optional<FittedEncoder> encoder = fit_encoder(device, sample, noise.evidence, settings, progress);
  const std::size_t updates = forecast_folds * encoder_updates(settings.training);
  const auto stopped = [&] { return progress && !progress(updates, updates); };
  if (!encoder || stopped()) return std::nullopt;
  std::vector<CentreCandidate> candidates = linear_candidates(device, sample, noise.evidence);
  candidates.push_back(encoder->candidate);
  candidates.push_back({.name = "zero", .unseen = std::vector<std::vector<double>>(forecast_folds)});
  forecast.findings = {.bars = sample.size(),
                       .degrees = noise.model.degrees,
                       .models = weigh_candidates(candidates),
                       .engine = encoder->engine,
                       .warnings = encoder->warnings};

  if (stopped()) return std::nullopt;
  sample.encoded = std::move(encoder->unseen);
  const TermSum mean = checked_mean(device, sample, noise, candidates, forecast.findings);
  if (mean.contains(sample.encoder_term())) {
    forecast.encoder_weights = std::move(encoder->arenas);
    sample.encoded = encode_rows(device, forecast.encoder, forecast.encoder_weights, sample, {0, sample.size()});
  }
  if (stopped()) return std::nullopt;
  const SquareMatrix products = set_outputs(device, sample, mean, noise.model, forecast);
  measure_outputs(sample, forecast);
  forecast.findings.features = feature_shares(device, sample, forecast, products);
  return forecast;
}

}  // namespace barq::agent
