// One agent's replay: a ring of rows, each with one step of all its markets. A transition names its window by its bar.

#include "agent/training_data.cl"

// Where the same market's next step lies.
int next_slot(int slot, int capacity) { return slot + ENVS < capacity ? slot + ENVS : slot % ENVS; }

// Some transitions in a row, seen as one.
typedef struct {
  float reward, discount;
  Transition last;
} Chain;

// Follows the market on from `slot` for up to `steps` transitions. It stops before an exploring action, whose rewards
// say nothing about the policy, and at the ends of the episode and of the replay.
Chain follow(global const Transition* replay, int slot, int capacity, int newest_row, uint steps, float gamma) {
  Chain chain = {replay[slot].reward, gamma, replay[slot]};
  for (uint step = 1; step < steps && !(chain.last.flags & EPISODE_END) && slot / ENVS != newest_row; ++step) {
    slot = next_slot(slot, capacity);
    if (replay[slot].flags & EXPLORED) break;
    chain.last = replay[slot];
    chain.reward += chain.discount * chain.last.reward;
    chain.discount *= gamma;
  }
  if (chain.last.flags & TERMINATED) chain.discount = 0.0f;
  return chain;
}
