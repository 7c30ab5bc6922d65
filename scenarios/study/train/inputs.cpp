#include "study/train/inputs.hpp"

#include <map>

#include "base/parallel.hpp"
#include "study/train/first_stage.hpp"

namespace barq::scenarios {
namespace {

env::Scaler fit_scaler(const Job& job, const std::vector<env::Features>& raw) {
  const std::vector<std::size_t> symbols = job.symbols();
  const auto train = [&](std::size_t index) { return job.trial->data->split(job.fold, symbols[index]).train; };
  if (raw.size() == 1) return env::Scaler::fit(raw.front(), train(0));
  env::Features joined{.count = raw.front().count};
  for (std::size_t index = 0; index < raw.size(); ++index) {
    const env::Range range = train(index);
    if (range.empty()) continue;
    const auto rows = raw[index].window(range.end - 1, range.size());
    joined.values.insert(joined.values.end(), rows.begin(), rows.end());
  }
  return env::Scaler::fit(joined, {0, joined.bars()});
}

}  // namespace

InputKey input_key(const Job& job) {
  return {job.trial->data.get(), job.fold, job.symbol, job.trial->data->forecasts() ? forecast_name(job) : ""};
}

ScaledFeatures scaled_features(const Job& job) {
  const Dataset& data = *job.trial->data;
  const std::vector<std::size_t> symbols = job.symbols();
  std::vector<env::Features> each(symbols.size());
  base::parallel_for(symbols.size(), [&](std::size_t index) {
    each[index] = data.costs ? env::compute_features(with_cost(data.costs->agent_market(symbols[index])), data.features)
                             : env::compute_features(data.bars(symbols[index]), data.features);
  });
  const env::Scaler scaler = data.start ? data.start->scaler : fit_scaler(job, each);
  for (env::Features& features : each) features = scaler.apply(std::move(features));
  return {scaler, std::move(each)};
}

std::size_t feature_bytes(const Job& job) {
  const Dataset& data = *job.trial->data;
  std::size_t bars = 0;
  for (const std::size_t symbol : job.symbols()) bars += data.bars(symbol).size();
  return bars * env::describe_features(data.features).size() * sizeof(float);
}

env::Bars with_cost(const env::Market& market) {
  env::Bars bars = market.bars();
  std::vector<double>& cost = bars.extra.emplace_back(env::Column{env::cost_column}).values;
  for (std::size_t bar = 0; bar < bars.size(); ++bar) cost.push_back(market.side_cost(bar));
  return bars;
}

env::Features features_for(const agent::Model& model, const env::Bars& bars) {
  return model.scaler.apply(env::compute_features(bars, model.features));
}

env::Features features_for(const agent::Model& model, const env::Market& market) {
  return reads_cost(model.features) ? features_for(model, with_cost(market)) : features_for(model, market.bars());
}

std::vector<AgentInput> plain_inputs(const Job& job) {
  ScaledFeatures scaled = scaled_features(job);
  std::vector<AgentInput> inputs(scaled.features.size());
  for (std::size_t index = 0; index < inputs.size(); ++index)
    inputs[index].features = std::move(scaled.features[index]);
  return inputs;
}

AgentInput blank_input(std::size_t bars, std::size_t features) {
  return {{.count = features, .values = std::vector<float>(bars * features)}, std::vector<float>(bars)};
}

std::vector<AgentInput> blank_inputs(const Job& job) {
  const std::size_t features = agent_spec(job).network.features;
  std::vector<AgentInput> inputs;
  for (const std::size_t symbol : job.symbols())
    inputs.push_back(blank_input(job.trial->data->bars(symbol).size(), features));
  return inputs;
}

PopulationInputs::PopulationInputs(std::span<const Job> jobs,
                                   const std::function<std::vector<AgentInput>(const Job&)>& inputs_of) {
  std::map<InputKey, std::size_t> known;
  for (const Job& job : jobs) {
    const auto [entry, is_new] = known.emplace(input_key(job), histories.size());
    if (is_new) {
      std::vector<AgentInput> own = inputs_of(job);
      for (std::size_t index = 0; const std::size_t symbol : job.symbols()) {
        const AgentInput& input = inputs_.emplace_back(std::move(own[index++]));
        histories.push_back({&job.trial->data->bars(symbol), &input.features, &input.expected_moves});
      }
    }
    agent::AgentSpec& spec = specs.emplace_back(agent_spec(job));
    spec.history = entry->second;
    for (agent::PoolMember& member : spec.pool) member.history += entry->second;
  }
}

}  // namespace barq::scenarios
