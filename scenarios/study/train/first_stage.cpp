#include "study/train/first_stage.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "config/checksum.hpp"
#include "config/load.hpp"

namespace barq::scenarios {

agent::ForecastSettings forecast_settings(const Job& job) {
  const Scenario& scenario = job.scenario();
  const Dataset& data = *job.trial->data;
  agent::ForecastSettings settings{
      .features = data.features, .network = scenario.network, .training = scenario.training, .seed = scenario.seed};
  if (data.start) agent::start_from(*data.start, settings);
  return settings;
}

std::string forecast_name(const Job& job) {
  const Dataset& data = *job.trial->data;
  Scenario scenario = job.scenario();
  scenario.run = {.start_from = scenario.run.start_from};
  const env::Range train = job.split().train;
  std::string text = fmt::format("{} {} {} {} {}", scenario.seed, train.begin, train.end, data.features.horizon,
                                 job.symbol ? std::to_string(*job.symbol) : "all");
  for (const char* section : {"data", "split", "features", "network", "training"})
    text += section_yaml(scenario, section);
  if (data.costs) text += section_yaml(scenario, "market") + section_yaml(scenario, "reward");
  return "forecast-" + checksum(text);
}

std::vector<AgentInput> FirstStages::agent_inputs(const Job& job, const Monitor& monitor) {
  ScaledFeatures scaled = scaled_features(job);
  const agent::Forecast& forecast = fitted(job, scaled, monitor).forecast;
  std::vector<AgentInput> inputs;
  for (const std::size_t symbol : job.symbols()) {
    const env::Features features = std::move(scaled.features[inputs.size()]);
    const env::Split split = job.trial->data->split(job.fold, symbol);
    AgentInput& input = inputs.emplace_back(blank_input(features.bars(), forecast.agent_inputs()));
    const agent::Forecaster forecaster(device_, forecast, features);
    for (const env::Range part : {split.train, split.validation}) {
      const agent::ForecastRows rows = forecaster.over(part);
      std::ranges::copy(rows.inputs.values, input.features.values.data() + part.begin * input.features.count);
      std::ranges::copy(rows.mean, input.expected_moves.data() + part.begin);
    }
    monitor.throw_if_stopped();
  }
  return inputs;
}

const FirstStages::Fitted& FirstStages::fitted(const Job& job) {
  const auto known = fitted_.find(forecast_name(job));
  return known != fitted_.end() ? known->second : fitted(job, scaled_features(job), {});
}

const FirstStages::Fitted& FirstStages::fitted(const Job& job, const ScaledFeatures& scaled, const Monitor& monitor) {
  const std::string name = forecast_name(job);
  if (const auto known = fitted_.find(name); known != fitted_.end()) return known->second;
  std::optional<agent::Forecast> forecast = store_.load_forecast(name);
  if (!forecast) store_.save_forecast(name, job, forecast.emplace(fit(job, scaled, monitor)));
  return fitted_.emplace(name, Fitted{*std::move(forecast), scaled.scaler}).first->second;
}

agent::Forecast FirstStages::fit(const Job& job, const ScaledFeatures& scaled, const Monitor& monitor) const {
  const Dataset& data = *job.trial->data;
  std::vector<agent::ForecastSource> sources;
  for (const std::size_t symbol : job.symbols()) {
    sources.push_back({{&data.bars(symbol), &scaled.features[sources.size()]}, data.split(job.fold, symbol).train});
  }
  agent::ForecastSettings settings = forecast_settings(job);
  settings.scaler = scaled.scaler;
  settings.device_bytes = device_bytes_;
  std::optional<agent::Forecast> forecast =
      agent::fit_forecast(device_, sources, settings, [&](std::size_t done, std::size_t total) {
        monitor.show({"forecasting", done, total});
        return !monitor.stop_requested();
      });
  if (!forecast) throw Interrupted();
  return *std::move(forecast);
}

}  // namespace barq::scenarios
