#include "study/plan/forecasting.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <string>

namespace barq::scenarios {
namespace {

/// Of the typical symbol in the shortest fold. Where each symbol has its own agent, of the shortest that learns.
std::size_t usual_training_bars(const Dataset& data, bool pooled) {
  std::size_t fewest = data.calendar().size();
  for (std::size_t fold = 0; fold < data.splits.size(); ++fold) {
    std::vector<std::size_t> sizes;
    for (const std::size_t symbol : learning_symbols(data, fold))
      sizes.push_back(data.split(fold, symbol).train.size());
    std::sort(sizes.begin(), sizes.end());
    fewest = std::min(fewest, sizes.empty() ? 0 : sizes[pooled ? sizes.size() / 2 : 0]);
  }
  return fewest;
}

/// Empty when it can work.
std::string why_no_forecast(const Scenario& scenario, const Dataset& data, std::size_t horizon) {
  if (scenario.agent.algorithm != agent::Algorithm::c51) {
    return fmt::format("agent.algorithm is {}, and only c51 learns from it", to_string(scenario.agent.algorithm));
  }
  if (scenario.reward.kind == env::RewardKind::candle)
    return "reward.kind candle does not pay the move that it forecasts";
  if (scenario.pretrain.updates > 0) return "training.pretrain prepares an agent that reads the bars itself";
  if (data.start && !data.start->forecast) return "the model in training.start_from has none";
  return horizon == 0 ? "the training part has too few bars for it" : "";
}

}  // namespace

std::optional<Warning> plan_forecast(const Scenario& scenario, Dataset& data) {
  std::size_t horizon = agent::forecast_horizon(usual_training_bars(data, scenario.pooled));
  const std::string reason =
      scenario.forecast == false ? "agent.forecast is false" : why_no_forecast(scenario, data, horizon);
  if (data.start && data.start->forecast) {
    if (!reason.empty()) {
      throw InputError(
          fmt::format("The model in training.start_from has a forecast, but {}. Change that, or start "
                      "from a model that was trained with agent.forecast: false.",
                      reason));
    }
    horizon = data.start->features.horizon;
  }
  if (reason.empty()) data.features.horizon = horizon;
  if (reason.empty() || scenario.forecast == false) return std::nullopt;
  if (scenario.forecast) {
    throw InputError(
        fmt::format("agent.forecast is true, but {}. Change that, or set agent.forecast to auto.", reason));
  }
  return Warning{"forecast_off", fmt::format("The forecast is off, because {}. The agent then finds only strong edges. "
                                             "Set agent.forecast: false if that is what you want.",
                                             reason)};
}

}  // namespace barq::scenarios
