// All that happens between two updates, in one launch: each market takes an action and a step, the transitions are
// stored, and the next batch is drawn. It leaves the network's inputs for that batch and for the markets.
// The first launch takes all `warmup_steps` at once, at random.
// Grid: [agents] groups. Defines: SIDE_INPUTS and PRIORITISED.

#include "agent/expected_rewards.cl"
#include "agent/pool.cl"
#include "agent/priorities.cl"
#include "agent/replay.cl"
#include "common/prefetch.cl"
#include "common/random.cl"

enum { DRAW_ACTION = 0xA6E1, DRAW_SAMPLE };

// One agent's part of the network's inputs.
typedef struct {
  global int* window_ends;
  global float* side_inputs;
  int series_offset;
} Inputs;

// With all_actions a row has a variant for each position, and those side inputs never change.
void show(const Inputs inputs, int row, int bar, int position, float open_profit) {
  inputs.window_ends[row] = inputs.series_offset + bar;
  if (VARIANTS > 1) return;
  global float* side = inputs.side_inputs + row * SIDE_INPUTS;
  for (int i = 0; i < SIDE_INPUTS; ++i) side[i] = i < ACTIONS ? (float)(i == position) : open_profit;
}

float epsilon_after(global const AgentData* agent, uint updates) {
  if (updates >= agent->epsilon_updates) return agent->epsilon_end;
  return mix(agent->epsilon_start, agent->epsilon_end, (float)updates / (float)agent->epsilon_updates);
}

// Steps one market. `greedy` is -1 during the warm-up.
Transition step_market(global const AgentData* agent, const Pool pool, global const MarketBar* bars, MarketState* state,
                       int market, uint step, int greedy, float epsilon) {
  const uint4 words = random_words(agent->seed, DRAW_ACTION, step, market);
  if (step == 0) *state = start_episode(pool, words.w);
  global const MarketRules* rules = rules_at(pool, state->bar);
  const int any =
      agent->chooser.long_only ? MARKET_FLAT * (int)random_below(words.y, 2) : (int)random_below(words.y, ACTIONS);
  const int action = greedy < 0 || random_unit(words.x) < epsilon ? any : greedy;

  Transition taken;
  taken.bar = state->bar;
  taken.position = state->position;
  taken.open_profit = market_open_profit(rules, bars, state);
  taken.action = action;
  const MarketStep outcome = market_step(rules, bars, state, action);
  taken.reward = outcome.reward;
  taken.next_position = state->position;
  taken.next_open_profit = market_open_profit(rules, bars, state);

  // The markets' episodes end in turn, not all at once.
  const uint age = step + 1 + (uint)((ulong)market * agent->episode / ENVS);
  const bool ends = outcome.terminated || outcome.truncated || age % agent->episode == 0;
  taken.flags = (outcome.terminated ? TERMINATED : 0) | (ends ? EPISODE_END : 0) | (action != greedy ? EXPLORED : 0);
  if (ends) *state = start_episode(pool, words.z);
  return taken;
}

// Chooses a slot among the `filled` ones, and a weight that undoes the bias of the priorities.
void draw(global const AgentData* agent, global const float* tree, global Sample* sample, int index, uint step,
          uint updates, int filled) {
  const uint word = random_words(agent->seed, DRAW_SAMPLE, step, index).x;
#if PRIORITISED
  const float total = total_priority(tree);
  const int slot = find_slot(tree, ((float)index + random_unit(word)) * (total / BATCH));
  const float beta = mix(agent->beta, 1.0f, fmin((float)updates / (float)agent->planned_updates, 1.0f));
  sample->slot = slot;
  sample->weight = pow(total / ((float)filled * tree[FIRST_LEAF + slot]), beta);
#else
  sample->slot = random_below(word, filled);
  sample->weight = 1.0f;
#endif
}

kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void act(
    global const AgentData* restrict agents, global const SlotRange* restrict slot_ranges,
    global const int* restrict starts, global const MarketRules* restrict all_rules,
    global const MarketBar* restrict bars, global const float* restrict outputs, global Counters* all_counters,
    global MarketState* all_markets, global Transition* all_replays, global float* trees, global Sample* all_samples,
    global const float* expected_moves, global float* expected_rewards, global int* window_ends,
    global float* side_inputs, int capacity, int tree_size, uint warmup_steps) {
  local float rows[TEAMS * ACTIONS * STRIDE] __attribute__((aligned(64)));
  local float scores[TEAMS * ACTIONS];

  const int index = get_group_id(0);
  global const AgentData* agent = agents + index;
  const SlotRange slots = slot_ranges[index];
  const Pool pool = {all_rules + slots.first, starts + slots.first, slots.count};
  global MarketState* markets = all_markets + index * ENVS;
  global Transition* replay = all_replays + index * capacity;
  global float* tree = trees + index * tree_size;
  global Sample* samples = all_samples + index * BATCH;
  const Inputs inputs = {window_ends + index * ROWS, side_inputs + index * ROWS * VARIANTS * SIDE_INPUTS,
                         agent->series_offset};
  const Chooser chooser = agent->chooser;

  const uint first_step = all_counters[index].steps;
  const bool warming = first_step == 0;
  const uint step = warming ? warmup_steps - 1 : first_step;
  const uint updates = step + 1 - warmup_steps;
  const uint ring_rows = capacity / ENVS;
  const int newest_row = step % ring_rows;

  for (int first = 0; first < ENVS; first += TEAMS) {
    const int seen = min(first + TEAM, ENVS - 1);
    const int variant = VARIANTS == 1 ? 0 : markets[seen].position;
    load_actions(rows + TEAM * ACTIONS * STRIDE,
                 outputs + ((index * ROWS + MARKET_ROW + seen) * VARIANTS + variant) * OUTPUTS);
    SYNC();
    score_outputs(rows, scores, TEAMS * ACTIONS, chooser);
    SYNC();
    const int market = first + WORKER;
    if (WORKER < TEAMS && market < ENVS) {
      const int greedy = warming ? -1 : best_action(scores + WORKER * ACTIONS, chooser);
      MarketState state = markets[market];
      for (uint now = first_step; now <= step; ++now) {
        replay[now % ring_rows * ENVS + market] =
            step_market(agent, pool, bars, &state, market, now, greedy, epsilon_after(agent, updates));
      }
      markets[market] = state;
      show(inputs, MARKET_ROW + market, state.bar, state.position,
           market_open_profit(rules_at(pool, state.bar), bars, &state));
    }
    SYNC();
  }
  if (WORKER == 0) all_counters[index].steps = step + 1;

#if PRIORITISED
  update_priorities(tree, &all_counters[index].top_priority, samples, warming ? 0 : BATCH,
                    first_step % ring_rows * ENVS, (step + 1 - first_step) * ENVS, agent->alpha);
#endif

  const int filled = min(step + 1, ring_rows) * ENVS;
  const bool first_stage = updates < agent->first_stage;
  const float gamma = first_stage ? 0.0f : agent->gamma;
  GROUP_FOR(i, BATCH) {
    draw(agent, tree, samples + i, i, step, updates, filled);
    PREFETCH(replay + samples[i].slot, 0);
  }
  GROUP_FOR(i, BATCH) {
    global Sample* sample = samples + i;
    const Transition start = replay[sample->slot];
    const Chain chain = follow(replay, sample->slot, capacity, newest_row, first_stage ? 1 : agent->n_step, gamma);
    global const MarketRules* rules = rules_at(pool, start.bar);
    sample->action = start.action;
    sample->discount = VARIANTS == 1 ? chain.discount : gamma;
    for (int pair = 0; pair < PAIRS; ++pair) {
      sample->rewards[pair] =
          VARIANTS == 1 ? chain.reward : market_reward(rules, bars, start.bar, pair / ACTIONS, pair % ACTIONS);
    }
    const Transition last = chain.last;
#if FORECAST
    expect_rewards(expected_rewards + (index * BATCH + i) * PAIRS, sample, replay, capacity, last.bar, gamma, rules,
                   bars, expected_moves, agent->series_offset);
#endif
    show(inputs, i, start.bar, start.position, start.open_profit);
    show(inputs, TARGET_ROW + i, last.bar + 1, last.next_position, last.next_open_profit);
    if (DOUBLE_Q) show(inputs, NEXT_ROW + i, last.bar + 1, last.next_position, last.next_open_profit);
  }
}
