#include "barq/agent/forecast.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>

#include "barq/agent/model.hpp"
#include "barq/env/split.hpp"
#include "barq/env/synthetic.hpp"
#include "barq/kernels/random.hpp"
#include "forecast/regression.hpp"
#include "forecast/sample.hpp"
#include "support/catch.hpp"
#include "support/device.hpp"
#include "support/files.hpp"

namespace barq::agent {
namespace {

/// Hourly bars whose bodies, in basis points, are `body(signal of the bar before, random)`. The signal is an extra
/// column.
env::Bars signalled_bars(std::size_t count, const std::function<double(kernels::RandomStream&)>& signal,
                         const std::function<double(double, kernels::RandomStream&)>& body, std::uint64_t seed = 1) {
  env::Bars bars = env::make_synthetic({.kind = env::SyntheticKind::noise, .bars = count}, seed).bars;
  kernels::RandomStream random(seed);
  std::vector<double>& signals = bars.extra.emplace_back(env::Column{"signal"}).values;
  for (std::size_t bar = 0; bar < count; ++bar) {
    bars.open[bar] = bar == 0 ? 100 : bars.close[bar - 1];
    bars.close[bar] = bars.open[bar] * (1 + 1e-4 * body(bar == 0 ? 0 : signals.back(), random));
    bars.high[bar] = std::max(bars.open[bar], bars.close[bar]) * (1 + 3e-4 * random.uniform());
    bars.low[bar] = std::min(bars.open[bar], bars.close[bar]) * (1 - 3e-4 * random.uniform());
    signals.push_back(signal(random));
  }
  return bars;
}

double normal_signal(kernels::RandomStream& random) { return random.normal(); }

/// A forecast of some bars, with an encoder too small to matter unless it is given updates.
struct Forecasting {
  explicit Forecasting(env::Bars given, std::size_t updates = 2, std::size_t copies = 1) : bars(std::move(given)) {
    settings = {
        .features = {.window = 4, .set = {"candle"}},
        .network = {.encoder = {.kind = nn::EncoderKind::mlp, .width = 16, .hidden = {}}, .head = {.hidden = {32}}},
        .training = {.updates = updates, .precision = nn::Precision::fp32}};
    if (!bars.extra.empty()) settings.features.extra = {"signal"};
    split = env::make_splits(bars, {}, settings.features).front();
    settings.features.horizon = forecast_horizon(split.train.size());
    features = env::compute_features(bars, settings.features);
    settings.scaler = env::Scaler::fit(features, split.train);
    features = settings.scaler.apply(features);
    const std::vector<ForecastSource> sources(copies, {{&bars, &features}, split.train});
    forecast = fit_forecast(test::device(), sources, settings).value_or(Forecast{});
    held_out = Forecaster(test::device(), forecast, features).over(split.test);
  }

  /// The mean over the held-out bars of weight(signal) * the forecast's mean, in basis points.
  double mean_times(const std::function<double(double)>& weight) const {
    double sum = 0;
    for (std::size_t bar = split.test.begin; bar < split.test.end; ++bar) {
      sum += weight(bars.extra.front().values[bar]) * 1e4 * held_out.mean[bar - split.test.begin];
    }
    return sum / static_cast<double>(split.test.size());
  }

  const ForecastFindings::Candidate& heaviest() const {
    return *std::ranges::max_element(forecast.findings.models, {}, &ForecastFindings::Candidate::weight);
  }

  env::Bars bars;
  ForecastSettings settings;
  env::Split split;
  env::Features features;
  Forecast forecast;
  ForecastRows held_out;
};

TEST_CASE("The regressions give the known answers", "[forecast]") {
  Evidence evidence{SquareMatrix(3), {5, 4, 0}};
  evidence.information.values = {4, 2, 0, 2, 3, 0, 0, 0, 0};
  // With a spread of 1 the diagonal doubles: [[8, 2], [2, 6]] b = [5, 4].
  CHECK(kernels::relative_error(fit_ridge(evidence, 1), std::vector{0.5, 0.5, 0.0}) < 1e-8);
  CHECK(evidence.gain(std::vector{0.5, 0.5, 0.0}) == Approx(4.5 - 11.0 / 8));

  // The second term only follows the first, whose coefficient is 1 at 100 standard errors.
  evidence.information.values = {1e4, 5e3, 0, 5e3, 1e4, 0, 0, 0, 1e4};
  evidence.score = {1e4, 5e3, 50};
  const std::vector<double> sparse = fit_sparse(evidence, std::vector{0.1, 0.1, 0.1});
  CHECK(sparse[0] == Approx(1).margin(0.002));
  CHECK(std::abs(sparse[1]) + std::abs(sparse[2]) < 0.001);
}

TEST_CASE("The folds are stretches of the training part, and no window reaches into the fold before", "[forecast]") {
  const env::Bars bars = env::make_synthetic({.bars = 2000}).bars;
  const env::FeatureSettings settings{.window = 8, .horizon = 16};
  const env::Features features = env::compute_features(bars, settings);
  const ForecastSource source{{&bars, &features}, {100, 1500}};
  const ForecastSample sample({&source, 1}, settings, {});
  CHECK(sample.places.front().bar == 100);
  CHECK(sample.places.back().bar == 1497);
  for (std::size_t fold = 1; fold < forecast_folds; ++fold) {
    const std::size_t first = sample.fold(fold).begin;
    CHECK(sample.places[first].bar - sample.places[first - 1].bar == 10);
    CHECK(sample.fold(fold).size() == Approx(340).margin(2));
  }
}

TEST_CASE("A faint signal in heavy tails is found, named and shrunken little", "[forecast][slow]") {
  const Forecasting found(signalled_bars(20000, normal_signal, [](double signal, kernels::RandomStream& random) {
    const double wildness = std::exp(0.7 * random.normal());
    return 0.5 * signal + 7 * wildness * random.normal();
  }));
  CHECK(found.mean_times([](double signal) { return signal; }) == Approx(0.5).margin(0.13));
  const ForecastFindings& findings = found.forecast.findings;
  CHECK(findings.features.at(0).name == "signal");
  CHECK(findings.features.at(0).share > 0.9);
  CHECK(findings.degrees <= 4);
  CHECK(std::accumulate(findings.models.begin(), findings.models.end(), 0.0,
                        [](double sum, const auto& model) { return sum + model.weight; }) == Approx(1));
  CHECK(found.forecast.encoder_weights.empty());
}

TEST_CASE("Noise gives a forecast at or near zero, and a repeated source adds no evidence", "[forecast][slow]") {
  const auto noise = [](double, kernels::RandomStream& random) { return 10 * random.normal(); };
  std::size_t zeros = 0;
  for (std::uint64_t seed = 1; seed <= 6; ++seed) {
    const Forecasting found(signalled_bars(5000, normal_signal, noise, seed));
    const double squares =
        std::inner_product(found.held_out.mean.begin(), found.held_out.mean.end(), found.held_out.mean.begin(), 0.0);
    CHECK(1e4 * std::sqrt(squares / static_cast<double>(found.held_out.mean.size())) < 0.5);
    CHECK(found.forecast.findings.beats_zero() == (squares > 0));
    zeros += squares == 0 ? 1 : 0;
  }
  CHECK(zeros >= 2);

  const env::Bars bars = signalled_bars(
      5000, normal_signal, [](double signal, kernels::RandomStream& random) { return signal + 10 * random.normal(); });
  CHECK(Forecasting(bars, 2, 3).heaviest().gain == Approx(Forecasting(bars).heaviest().gain).epsilon(0.05));
}

TEST_CASE("The forecast is of the mean, where the typical move goes the other way or nowhere", "[forecast][slow]") {
  const double usual = GENERATE(3, 0);
  const Forecasting found(signalled_bars(
      30000, [](kernels::RandomStream& random) { return random.uniform() < 0.2 ? 1 : 0; },
      [&](double mark, kernels::RandomStream& random) {
        const double planted = random.uniform() < 0.04 ? -120 : usual;
        return mark * planted + 3 * random.normal();
      }));
  // A forecast is a multiple of sigma, which the crashes swing. Weighted by its own size, the right one has their mean.
  double sum = 0;
  double squares = 0;
  for (std::size_t row = 0; row < found.held_out.mean.size(); ++row) {
    const double marked =
        found.bars.extra.front().values[found.split.test.begin + row] * 1e4 * found.held_out.mean[row];
    sum += marked;
    squares += marked * marked;
  }
  CHECK(squares / sum == Approx(0.96 * usual - 4.8).margin(1.2));
  CHECK(found.mean_times([](double mark) { return (1 - mark) / 0.8; }) == Approx(0).margin(0.3));
}

TEST_CASE("The encoder wins where the rule needs one bar's place in the window", "[forecast][slow]") {
  const Forecasting found(env::make_synthetic({.kind = env::SyntheticKind::echo, .bars = 8000, .lag = 3}).bars, 1200);
  CHECK(found.heaviest().name == "encoder");
  CHECK(found.forecast.encoder_weights.size() == forecast_folds);
  CHECK(found.forecast.findings.features.at(0).name == "body");

  const test::TempDir folder;
  save_forecast(found.forecast, folder.path() / "forecast");
  CHECK(load_forecast(folder.path() / "forecast") == found.forecast);

  const std::size_t bar = found.split.test.begin + 77;
  const ForecastRows alone = Forecaster(test::device(), found.forecast, found.features).over({bar, bar + 1});
  CHECK(alone.mean.front() == found.held_out.mean[77]);
}

TEST_CASE("No bar after the training part changes a forecast", "[forecast]") {
  env::Bars bars = env::make_synthetic({.bars = 1200}).bars;
  const Forecasting before(bars, 20);
  for (std::size_t bar = before.split.train.end; bar < bars.size(); ++bar) {
    for (auto* column : {&bars.open, &bars.high, &bars.low, &bars.close, &bars.volume}) (*column)[bar] *= 3;
  }
  CHECK(before.forecast.findings.beats_zero());
  CHECK(Forecasting(bars, 20).forecast == before.forecast);
}

TEST_CASE("Bars that never move, or seldom, give a finite forecast", "[forecast]") {
  const double chance = GENERATE(0.0, 0.02);
  const Forecasting found(signalled_bars(600, normal_signal, [&](double, kernels::RandomStream& random) {
    return random.uniform() < chance ? 10 * random.normal() : 0;
  }));
  const auto is_finite = [](float value) { return std::isfinite(value); };
  CHECK(std::ranges::all_of(found.held_out.inputs.values, is_finite));
  CHECK(std::ranges::all_of(found.held_out.scale, is_finite));
  CHECK(std::ranges::all_of(found.held_out.mean, [](float mean) { return std::abs(mean) < 1e-4; }));
}

}  // namespace
}  // namespace barq::agent
