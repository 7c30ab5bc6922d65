#include <algorithm>
#include <cmath>

#include "barq/env/account.hpp"
#include "barq/env/device_market.hpp"
#include "barq/kernels/plan.hpp"
#include "market/sample_markets.hpp"

namespace barq::env {
namespace {

#include "env/played_step.h"

std::vector<PlayedStep> play_on_device(const kernels::Device& device, std::span<const MarketSlot> agents,
                                       std::span<const Action> actions) {
  std::vector<std::int32_t> codes(actions.size());
  std::transform(actions.begin(), actions.end(), codes.begin(), [](Action action) { return static_cast<int>(action); });
  const DeviceMarkets markets(device, agents);
  const kernels::Buffer<PlayedStep> played(device, actions.size());
  kernels::Plan plan(device);
  plan.add(kernels::Program(device, "env/market_check.cl"), "play_market", {{agents.size()}, {1}},
           {markets.rules(), markets.bars(), kernels::Buffer<std::int32_t>(device, codes), played,
            static_cast<std::int32_t>(actions.size() / agents.size())});
  plan.run();
  return played.read();
}

/// Keeps the worst single step: absolute below 1, relative above. A NaN stays.
void note_difference(kernels::Check& check, double found, double expected) {
  const double error = std::abs(found - expected) / std::max(std::abs(expected), 1.0);
  if (error > check.error || std::isnan(error)) check.error = error;
}

}  // namespace

std::vector<kernels::Check> check_device_market(const kernels::Device& device, std::span<const MarketSlot> agents,
                                                std::size_t steps) {
  const std::vector<Action> actions = sample_actions(agents.size() * steps, 1);
  const std::vector<PlayedStep> played = play_on_device(device, agents, actions);

  kernels::Check states{"market positions and endings", 0, 0};
  kernels::Check rewards{"market rewards", 0, 1e-3};
  kernels::Check path_free{"market rewards of all actions", 0, 1e-3};
  kernels::Check open_profits{"market open profits", 0, 1e-4};
  for (std::size_t agent = 0; agent < agents.size(); ++agent) {
    const Market* market = agents[agent].market;
    const Range range = agents[agent].range;
    Account account(*market, range);
    for (std::size_t row = agent * steps; row < (agent + 1) * steps; ++row) {
      const PlayedStep& found = played[row];
      note_difference(path_free, found.path_free_reward,
                      market->reward(account.bar(), account.position(), actions[row]));
      const Step step = account.step(actions[row]);
      note_difference(rewards, found.reward, step.reward);
      note_difference(open_profits, found.open_profit, account.open_profit());
      const bool same = found.position == static_cast<int>(account.position()) &&
                        (found.terminated != 0) == step.terminated && (found.truncated != 0) == step.truncated;
      states.error += same ? 0 : 1;
      if (account.done()) {
        account = Account(*market, {account.bar() + 1 < range.end ? account.bar() : range.begin, range.end});
      }
    }
  }
  return {states, rewards, path_free, open_profits};
}

std::vector<kernels::Check> check_device_market(const kernels::Device& device) {
  const Bars bars = sample_bars(600, 1);
  const std::vector<Market> markets = sample_markets(bars);
  std::vector<MarketSlot> agents;
  agents.reserve(markets.size());
  for (const Market& market : markets) agents.push_back({&market, {10 * agents.size(), bars.size() - agents.size()}});
  return check_device_market(device, agents, 700);
}

}  // namespace barq::env
