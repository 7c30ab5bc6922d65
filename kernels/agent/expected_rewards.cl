// A sample's rewards with the forecast's move in place of the real one.

#include "agent/replay.cl"
#include "env/market.cl"

// What luck added to a step's reward. The gap belongs to the tradable move of the decision before, whose forecast was
// paid there. A stop that cuts the body short leaves some noise, and no bias.
float step_luck(global const MarketRules* rules, global const MarketBar* bars, int bar, int position, int action,
                float expected_move) {
  global const MarketBar* now = bars + rules->table + bar;
  const float surprise = now[1].body - expected_move * now->close;
  return (market_direction(market_allowed(rules, action)) * surprise + market_direction(position) * now[1].gap) *
         now->reward_scale;
}

// Writes [PAIRS]. The sample's chain of transitions ends at `last_bar`.
void expect_rewards(global float* expected, global const Sample* sample, global const Transition* replay, int capacity,
                    int last_bar, float gamma, global const MarketRules* rules, global const MarketBar* bars,
                    global const float* expected_moves, int series_offset) {
  const int first_bar = replay[sample->slot].bar;
  for (int pair = 0; pair < PAIRS; ++pair) {
    float reward = sample->rewards[pair], discount = 1.0f;
    for (int bar = first_bar, slot = sample->slot; bar <= last_bar; ++bar, slot = next_slot(slot, capacity)) {
      const int position = VARIANTS == 1 ? replay[slot].position : pair / ACTIONS;
      const int action = VARIANTS == 1 ? replay[slot].action : pair % ACTIONS;
      reward -= discount * step_luck(rules, bars, bar, position, action, expected_moves[series_offset + bar]);
      discount *= gamma;
    }
    expected[pair] = reward;
  }
}
