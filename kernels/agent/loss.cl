// The loss of every sampled transition and its gradient at the network's outputs, in one launch.
// Grid: [ceil(BATCH / TEAMS)][agents] groups; a team takes one sample.

#include "agent/loss_mean.cl"
#include "agent/loss_pair.cl"
#include "agent/training_data.cl"

#if ALGORITHM == ALGORITHM_C51
#include "agent/loss_c51.cl"
#elif ALGORITHM == ALGORITHM_DQN
#include "agent/loss_dqn.cl"
#else
#include "agent/loss_quantile.cl"
#endif

#define STATE_OUTPUTS (VARIANTS * OUTPUTS)
#define NEXT_ROWS (VARIANTS * ACTIONS)  // the actions at each next position
#define PAIR_ROWS (VARIANTS + PAIRS)    // the target at each next position, then the trained pairs

// A target's mass counts as clipped when it lies further than this many atoms outside the support.
#define CLIP_MARGIN 0.01f

typedef struct {
  float loss;
  float mean;                       // of the target, in atoms
  float clipped_low, clipped_high;  // the target's mass below and above the support
} Figures;

// Adds this work-item's share of the target's figures.
void describe_target(Figures* figures, local const float* target, float shift, float discount) {
  Run mean = 0.0f, low = 0.0f, high = 0.0f;
  RUN_FOR(j, ROW) {
    const Run own = padded(RUN_AT(target, j), j, ROW, 0.0f);
    const Run mass = target_mass(own, j);
    const Run place = shift + discount * target_atom(own, j);
    mean += mass * place;
    low += place < -CLIP_MARGIN ? mass : (Run)0.0f;
    high += place > ATOMS - 1 + CLIP_MARGIN ? mass : (Run)0.0f;
  }
  figures->mean += run_sum(mean);
  figures->clipped_low += run_sum(low);
  figures->clipped_high += run_sum(high);
}

// With all_actions, a long-only agent learns nothing about selling.
bool is_taught(int pair, const Chooser chooser) {
  return VARIANTS == 1 || !chooser.long_only || (pair / ACTIONS != SELL && pair % ACTIONS != SELL);
}

// Writes the gradient of one state's outputs. `rows` holds that of each action, or of the one action taken.
void write_gradients(global float* gradients, local const float* rows, const float scales[ACTIONS]) {
  const int stride = VARIANTS == 1 ? 0 : STRIDE;
  TEAM_FOR(i, ROW) {
    const float first = rows[i] * scales[0];
    const float second = rows[stride + i] * scales[1];
    const float third = rows[2 * stride + i] * scales[2];
    const float sum = first + second + third;
    const float shared = DUELING ? sum * (1.0f / ACTIONS) : 0.0f;
    gradients[i] = first - shared;
    gradients[ROW + i] = second - shared;
    gradients[2 * ROW + i] = third - shared;
    if (DUELING) gradients[ACTIONS * ROW + i] = sum;
  }
}

kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void loss(
    global const AgentData* restrict agents, global const float* restrict outputs, global Sample* samples,
    global const float* restrict expected_rewards, global float* restrict gradients, global Tally* restrict tallies) {
  local float next_rows[TEAMS * NEXT_ROWS * STRIDE] __attribute__((aligned(64)));
  local float pair_rows[TEAMS * PAIR_ROWS * STRIDE] __attribute__((aligned(64)));
  local float scores[TEAMS * NEXT_ROWS];
  local float2 normalisers[TEAMS * PAIR_ROWS];
  local Figures shares[GROUP];

  const int agent = get_group_id(1);
  const Chooser chooser = agents[agent].chooser;
  const float vmin = agents[agent].vmin, atom_step = agents[agent].atom_step;
  const int wanted_index = get_group_id(0) * TEAMS + TEAM;
  const int index = min(wanted_index, BATCH - 1);  // spare teams repeat the last sample and write nothing
  global Sample* sample = samples + agent * BATCH + index;
  const int action = sample->action;
  const float discount = sample->discount, weight = sample->weight;
  global const float* now = outputs + (agent * ROWS + index) * STATE_OUTPUTS;
  local float* next = next_rows + TEAM * NEXT_ROWS * STRIDE;
  local float* targets = pair_rows + TEAM * PAIR_ROWS * STRIDE;
  local float* trained = targets + VARIANTS * STRIDE;

  for (int variant = 0; variant < VARIANTS; ++variant) {
    load_actions(next + variant * ACTIONS * STRIDE, now + NEXT_ROW * STATE_OUTPUTS + variant * OUTPUTS);
  }
  for (int pair = 0; pair < PAIRS; ++pair) {
    load_row(trained + pair * STRIDE, now + pair / ACTIONS * OUTPUTS, VARIANTS == 1 ? action : pair % ACTIONS);
  }
  SYNC();
  score_outputs(next_rows, scores, TEAMS * NEXT_ROWS, chooser);
  SYNC();
  for (int variant = 0; variant < VARIANTS; ++variant) {
    const int best = best_action(scores + TEAM * NEXT_ROWS + variant * ACTIONS, chooser);
    load_row(targets + variant * STRIDE, now + TARGET_ROW * STATE_OUTPUTS + variant * OUTPUTS, best);
  }
  SYNC();
  prepare_rows(pair_rows, normalisers, TEAMS * PAIR_ROWS);

  Figures share = {0.0f, 0.0f, 0.0f, 0.0f};
  for (int pair = 0; pair < PAIRS; ++pair) {
    local const float* target = targets + pair % VARIANTS * STRIDE;  // the action is the next position
    const float shift = (sample->rewards[pair] + (discount - 1.0f) * vmin) / atom_step;
    const Pair taught = {.trained = trained + pair * STRIDE,
                         .target = target,
                         .spare = next,
                         .outputs = now + pair / ACTIONS * OUTPUTS,
                         .action = VARIANTS == 1 ? action : pair % ACTIONS,
                         .normaliser = normalisers + TEAM * PAIR_ROWS + VARIANTS + pair,
                         .shift = shift,
                         .discount = discount};
#if FORECAST
    const float expected = expected_rewards[(agent * BATCH + index) * PAIRS + pair];
    const MeanPull pull = mean_pull(taught, (expected + (discount - 1.0f) * vmin) / atom_step, agents[agent].mean_unit);
    SYNC();
    const float own = pair_loss(taught);
    add_mean_gradient(taught, pull);
#else
    const float own = pair_loss(taught);
#endif
    if (!is_taught(pair, chooser)) continue;
    share.loss += own;
    describe_target(&share, target, shift, discount);
  }
  const float pair_share = VARIANTS == 1 ? 1.0f : (chooser.long_only ? 1.0f / 4 : 1.0f / 9);
  shares[WORKER] = share;

  // A loss or a target that is not finite turns the gradient into NaN, so that the optimizer stops the agent.
  const float scale = weight * pair_share * (1.0f / BATCH) + 0.0f * (share.loss + share.mean);
  for (int variant = 0; variant < VARIANTS && wanted_index < BATCH; ++variant) {
    const int first = variant * ACTIONS;
    float scales[ACTIONS];
    for (int each = 0; each < ACTIONS; ++each) {
      scales[each] = (VARIANTS == 1 ? each == action : is_taught(first + each, chooser)) ? scale : 0.0f;
    }
    write_gradients(gradients + (agent * BATCH + index) * STATE_OUTPUTS + variant * OUTPUTS, trained + first * STRIDE,
                    scales);
  }
  SYNC();

  if (LANE == 0 && wanted_index < BATCH) {
    for (int lane = 1; lane < LANES; ++lane) {
      share.loss += shares[WORKER + lane].loss;
      share.mean += shares[WORKER + lane].mean;
      share.clipped_low += shares[WORKER + lane].clipped_low;
      share.clipped_high += shares[WORKER + lane].clipped_high;
    }
    sample->loss = share.loss * pair_share;
    global Tally* tally = tallies + agent * BATCH + index;
    tally->updates += 1.0f;
    tally->loss += share.loss * pair_share;
    tally->value += vmin + share.mean * pair_share * atom_step;
    tally->clipped_low += share.clipped_low * pair_share;
    tally->clipped_high += share.clipped_high * pair_share;
  }
}
