#include "forecast/shares.hpp"

#include <algorithm>
#include <numeric>

#include "forecast/encoder_pass.hpp"

namespace barq::agent {
namespace {

constexpr std::size_t ablated_bars = 256;

/// [encoder's features], summing to 1, or all 0 when it reads none. Measured on the last rows of the sample.
std::vector<double> encoder_shares(const kernels::Device& device, const ForecastSample& sample,
                                   const Forecast& forecast) {
  const std::size_t count = forecast.encoder.features;
  const std::size_t end = sample.places.back().bar + std::size_t{1};
  const std::size_t rows = std::min(end, ablated_bars + forecast.encoder.window - 1);
  const env::Features whole{
      .count = count,
      .values = leading_features(*sample.history(sample.size() - 1).features, {end - rows, end}, count)};
  const env::Range judged{forecast.encoder.window - 1, rows};
  const EncoderPass pass(device, forecast.encoder, forecast.encoder_weights);
  const std::vector<float> outputs = pass.outputs(whole, judged);

  std::vector<double> shares(count);
  for (std::size_t feature = 0; feature < count; ++feature) {
    env::Features without = whole;
    for (std::size_t row = 0; row < rows; ++row) without.values[row * count + feature] = 0;
    const std::vector<float> changed = pass.outputs(without, judged);
    for (std::size_t row = 0; row < outputs.size(); ++row) shares[feature] += std::pow(changed[row] - outputs[row], 2);
  }
  const double total = std::accumulate(shares.begin(), shares.end(), 1e-30);
  for (double& share : shares) share /= total;
  return shares;
}

}  // namespace

std::vector<ForecastFindings::Share> feature_shares(const kernels::Device& device, const ForecastSample& sample,
                                                    const Forecast& forecast, const SquareMatrix& products) {
  const std::vector<double> mean(forecast.mean.begin(), forecast.mean.end());
  const std::vector<double> with_mean = products.times(mean);
  std::vector<double> parts(sample.columns());
  for (std::size_t index = 0; index < mean.size(); ++index) {
    const ForecastTerm term = forecast.terms[index];
    const double part = std::max(mean[index] * with_mean[index], 0.0);
    parts[term.first] += part / 2;
    parts[term.second == sample.one() ? term.first : term.second] += part / 2;
  }
  if (!forecast.encoder_weights.empty()) {
    const std::vector<double> shares = encoder_shares(device, sample, forecast);
    for (std::size_t feature = 0; feature < shares.size(); ++feature) parts[feature] += parts.back() * shares[feature];
  }
  parts.pop_back();

  const double total = std::accumulate(parts.begin(), parts.end(), 0.0);
  std::vector<ForecastFindings::Share> shares;
  for (std::size_t column = 0; column < parts.size(); ++column) {
    if (parts[column] <= 0) continue;
    shares.push_back({column == sample.one() ? "drift" : sample.info[column].name, parts[column] / total});
  }
  std::stable_sort(shares.begin(), shares.end(), [](const auto& a, const auto& b) { return a.share > b.share; });
  return shares;
}

}  // namespace barq::agent
