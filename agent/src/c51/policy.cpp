#include "barq/agent/policy.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "barq/env/account.hpp"
#include "c51/evaluator.hpp"
#include "forecast/encoder_pass.hpp"
#include "forecast/forecast_series.hpp"
#include "model/model_rules.hpp"

namespace barq::agent {

struct Policy::Parts {
  kernels::Device device;
  Model model;
  History history;
  std::unique_ptr<Evaluator> evaluator;
  std::unique_ptr<ForecastSeries> forecasts;  ///< Null without a first stage.

  void require_range(env::Range range) const {
    require_windows(history, static_cast<std::size_t>(model.features.window), range, "evaluated");
  }

  void prepare(env::Range range) const {
    require_range(range);
    if (forecasts) forecasts->fill(range);
  }

  void require_market(const env::Market& market, env::Range range) const {
    require_range(range);
    if (market.bars().size() != history.bars->size()) {
      throw InputError("the market is over other bars than the policy's history. Make both from the same bars");
    }
  }
};

namespace {

// What the trader saw at each bar, and what came of it.
std::pair<std::vector<Situation>, env::Ledger> retrace(const env::Market& market, env::Range range,
                                                       std::span<const env::Action> decisions) {
  if (decisions.size() != range.size()) {
    throw InputError(fmt::format("{} decisions do not fit {} bars. Give one a bar", decisions.size(), range.size()));
  }
  std::vector<Situation> seen(range.size());
  for (std::size_t i = 0; i < seen.size(); ++i) seen[i].bar = range.begin + i;
  env::Ledger ledger = env::simulate(market, range, [&](std::size_t bar, env::Action position, double open_profit) {
    seen[bar - range.begin] = {bar, position, static_cast<float>(open_profit)};
    return decisions[bar - range.begin];
  });
  return {std::move(seen), std::move(ledger)};
}

}  // namespace

Policy::Policy(const kernels::Device& device, Model model, History history) {
  require_usable(model);
  require_history(history, {.features = feature_count(model)});
  std::unique_ptr<ForecastSeries> forecasts;
  if (model.forecast) forecasts = std::make_unique<ForecastSeries>(device, *model.forecast, *history.features);
  const auto series = forecasts ? forecasts->inputs() : kernels::Buffer<float>(device, history.features->values);
  const std::size_t seeds = model.weights.size();
  const std::size_t parameters = model.weights.front().size();
  EvaluatorSetup setup{.network = model.network,
                       .head = model.head,
                       .weights = {device, seeds * parameters},
                       .series = {series, std::vector<std::int32_t>(seeds)},
                       .rules = std::vector(seeds, ActionRule{model.support, model.choice, model.long_only}),
                       .rows = evaluation_rows(device, model.network, seeds),
                       .averaged = true};
  for (std::size_t seed = 0; seed < seeds; ++seed) setup.weights.write(model.weights[seed], seed * parameters);
  parts_ = std::make_unique<Parts>(
      Parts{device, std::move(model), history, make_evaluator(device, std::move(setup)), std::move(forecasts)});
}

Policy::Policy(Policy&&) noexcept = default;
Policy& Policy::operator=(Policy&&) noexcept = default;
Policy::~Policy() = default;

const Model& Policy::model() const { return parts_->model; }

Decisions Policy::decide(const env::Market& market, env::Range range) const {
  parts_->require_market(market, range);
  parts_->prepare(range);
  return parts_->evaluator->decide(std::vector(model().weights.size(), Route{&market, range}));
}

std::vector<Outlook> Policy::outlooks(std::span<const Situation> situations) const {
  for (const Situation& situation : situations) parts_->prepare({situation.bar, situation.bar + 1});
  return parts_->evaluator->outlooks(situations);
}

std::vector<Situation> Policy::situations(const env::Market& market, env::Range range,
                                          std::span<const env::Action> decisions) const {
  parts_->require_market(market, range);
  return retrace(market, range, decisions).first;
}

Calibration Policy::calibration(const env::Market& market, env::Range range,
                                std::span<const env::Action> decisions) const {
  constexpr std::size_t most_samples = 2000;
  parts_->require_market(market, range);
  const auto [seen, ledger] = retrace(market, range, decisions);
  if (range.size() < 2) return {};
  const std::size_t steps = ledger.ruin_bar.value_or(range.end - 1) - range.begin;
  const std::vector<double> returns = discounted_returns(std::span(ledger.rewards).first(steps), model().gamma);

  const std::size_t count = std::min(returns.size(), most_samples);
  std::vector<Situation> sampled;
  std::vector<double> realised;
  for (std::size_t i = 0; i < count; ++i) {
    sampled.push_back(seen[i * returns.size() / count]);
    realised.push_back(returns[i * returns.size() / count]);
  }
  const std::vector<Outlook> foreseen = outlooks(sampled);
  std::vector<float> probabilities;
  for (std::size_t i = 0; i < count; ++i) {
    const auto& taken = foreseen[i].probabilities.at(static_cast<std::size_t>(decisions[sampled[i].bar - range.begin]));
    probabilities.insert(probabilities.end(), taken.begin(), taken.end());
  }
  return calibrate(model().support, probabilities, realised);
}

std::vector<double> Policy::forecast_coverage(env::Range range) const {
  parts_->prepare(range);
  return parts_->forecasts ? parts_->forecasts->coverage(*parts_->history.bars, range) : std::vector<double>();
}

nn::AttentionWeights Policy::attention(std::span<const std::size_t> bars) const {
  const auto& forecast = model().forecast;
  const nn::NetworkSpec& network = forecast ? forecast->encoder : model().network;
  const std::vector<std::vector<float>>& arenas = forecast ? forecast->encoder_weights : model().weights;
  if (bars.empty() || arenas.empty()) return {};
  std::vector<float> windows;
  for (const std::size_t bar : bars) {
    parts_->require_range({bar, bar + 1});
    const auto window =
        leading_features(*parts_->history.features, {bar + 1 - network.window, bar + 1}, network.features);
    windows.insert(windows.end(), window.begin(), window.end());
  }
  return nn::attention_weights(parts_->device, network, arenas.front(), windows);
}

}  // namespace barq::agent
