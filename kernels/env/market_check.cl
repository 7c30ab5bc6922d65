// Plays given actions through the device market, so that the host can compare each step with its own.
#include "env/market.cl"
#include "env/played_step.h"

// One work-item an agent. actions, played: [agents][steps]. After ruin, play goes on from the same bar with new cash.
kernel void play_market(global const MarketRules* all_rules, global const MarketBar* bars, global const int* actions,
                        global PlayedStep* played, int steps) {
  const int agent = get_global_id(0);
  global const MarketRules* rules = all_rules + agent;
  MarketState state = market_start(rules, rules->first_bar);
  for (int row = agent * steps; row < (agent + 1) * steps; ++row) {
    played[row].path_free_reward = market_reward(rules, bars, state.bar, state.position, actions[row]);
    const MarketStep outcome = market_step(rules, bars, &state, actions[row]);
    played[row].reward = outcome.reward;
    played[row].open_profit = market_open_profit(rules, bars, &state);
    played[row].position = state.position;
    played[row].terminated = outcome.terminated;
    played[row].truncated = outcome.truncated;
    if (outcome.terminated || outcome.truncated) {
      state = market_start(rules, state.bar < rules->last_bar ? state.bar : rules->first_bar);
    }
  }
}
