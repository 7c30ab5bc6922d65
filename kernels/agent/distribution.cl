// From a network's outputs to return distributions and a chosen action. barq/agent/distribution.hpp is the host's twin.
// Returns are counted in atoms here: 0 is Vmin and ATOMS - 1 is Vmax.
// Defines: ALGORITHM, ATOMS, DUELING, TEAMS and STRIDE, the floats between two rows in local memory.

#include "agent/structs.h"
#include "agent/team.cl"

#define ALGORITHM_C51 0
#define ALGORITHM_DQN 1
#define ALGORITHM_QUANTILE 2

enum { CHOICE_MEAN, CHOICE_CVAR, CHOICE_PROBABILITY, CHOICE_MODE };

#define EACH_ATOM(i, count) _Pragma("unroll 8") for (int i = 0; i < (count); ++i)

#define ACTIONS 3
#define SELL 1
#define ROW (ALGORITHM == ALGORITHM_DQN ? 1 : ATOMS)
#define OUTPUTS ((ACTIONS + DUELING) * ROW)
#define MIDDLE_ATOM (0.5f * (ATOMS - 1))
#define ATOMS_PER_OUTPUT (0.125f * (ATOMS - 1))  // dqn and quantile

// Number i of an action's row, from the outputs for one state.
float head_value(global const float* outputs, int action, int i) {
  const float own = outputs[action * ROW + i];
  if (!DUELING) return own;
  return own + outputs[ACTIONS * ROW + i] - (outputs[i] + outputs[ROW + i] + outputs[2 * ROW + i]) * (1.0f / ACTIONS);
}

// The team calls these two together.
void load_row(local float* row, global const float* outputs, int action) {
#if CPU_STYLE
  TEAM_FOR(i, ROW) row[i] = head_value(outputs, action, i);
#else
  // Without a branch before them, all the loads start at once.
  EACH_ATOM(turn, (ROW + LANES - 1) / LANES) {
    const int i = turn * LANES + LANE;
    const float value = head_value(outputs, action, min(i, ROW - 1));
    if (i < ROW) row[i] = value;
  }
#endif
}

void load_actions(local float* rows, global const float* outputs) {
  for (int action = 0; action < ACTIONS; ++action) load_row(rows + action * STRIDE, outputs, action);
}

// One work-item calls each of the functions below, on a whole row.

#if CPU_STYLE

float run_max(Run values) {
  const float8 eight = max(values.lo, values.hi);
  const float4 four = max(eight.lo, eight.hi);
  return max(max(four.x, four.z), max(four.y, four.w));
}

// Turns logits into probabilities and gives the normaliser's two parts: the top logit, and the sum of exp(logit - top).
float2 softmax(local float* row) {
  Run tops = -INFINITY;
  RUN_FOR(i, ATOMS) tops = max(tops, padded(RUN_AT(row, i), i, ATOMS, -INFINITY));
  const float top = run_max(tops);
  Run sums = 0.0f;
  RUN_FOR(i, ATOMS) {
    // Subnormal probabilities would slow every kernel that they reach.
    const Run gap = padded(RUN_AT(row, i), i, ATOMS, -INFINITY) - top;
    RUN_AT(row, i) = gap < -60.0f ? (Run)0.0f : exp(gap < -60.0f ? (Run)0.0f : gap);
    sums += RUN_AT(row, i);
  }
  const float sum = run_sum(sums);
  RUN_FOR(i, ATOMS) RUN_AT(row, i) *= 1.0f / sum;
  return (float2)(top, sum);
}

// Counted from the middle atom, which keeps more digits.
float centred_mean(local const float* row) {
  Run sums = 0.0f;
  RUN_FOR(i, ATOMS) sums += padded(RUN_AT(row, i), i, ATOMS, 0.0f) * (RUN_INDICES(i) - MIDDLE_ATOM);
  return run_sum(sums);
}

#else

float2 softmax(local float* row) {
  float top = row[0];
  EACH_ATOM(i, ATOMS) top = fmax(top, row[i]);
  float sum = 0.0f;
  EACH_ATOM(i, ATOMS) {
    const float mass = exp2((row[i] - top) * M_LOG2E_F);  // a GPU has exp2 as one instruction
    row[i] = mass;
    sum += mass;
  }
  const float share = 1.0f / sum;
  EACH_ATOM(i, ATOMS) row[i] *= share;
  return (float2)(top, sum);
}

float centred_mean(local const float* row) {
  float sum = 0.0f;
  EACH_ATOM(i, ATOMS) sum += row[i] * ((float)i - MIDDLE_ATOM);
  return sum;
}

#endif

// Replaces an action's outputs with its probabilities over the atoms.
void to_probabilities(local float* row) {
#if ALGORITHM == ALGORITHM_C51
  softmax(row);
#else
  float mass[ATOMS];
  for (int i = 0; i < ATOMS; ++i) mass[i] = 0.0f;
  for (int i = 0; i < ROW; ++i) {
    const float place = fmin(fmax(MIDDLE_ATOM + row[i] * ATOMS_PER_OUTPUT, 0.0f), (float)(ATOMS - 1));
    const int below = min((int)place, ATOMS - 2);
    const float upper = (place - (float)below) * (1.0f / ROW);
    mass[below] += 1.0f / ROW - upper;
    mass[below + 1] += upper;
  }
  for (int i = 0; i < ATOMS; ++i) row[i] = mass[i];
#endif
}

float score(local const float* row, const Chooser chooser) {
  if (chooser.choice == CHOICE_MEAN) return centred_mean(row);
  float sum = 0.0f;
  if (chooser.choice == CHOICE_CVAR) {
    float left = chooser.cvar_alpha;
    for (int i = 0; i < ATOMS && left > 0.0f; ++i) {
      const float taken = fmin(row[i], left);
      sum += taken * ((float)i - MIDDLE_ATOM);
      left -= taken;
    }
    return sum;
  }
  if (chooser.choice == CHOICE_PROBABILITY) {
    for (int i = 0; i < ATOMS; ++i) sum += row[i] * clamp((float)i - chooser.zero_atom + 0.5f, 0.0f, 1.0f);
    return sum;
  }
  int likeliest = 0;
  for (int i = 1; i < ATOMS; ++i) likeliest = row[i] > row[likeliest] ? i : likeliest;
  return (float)likeliest - MIDDLE_ATOM + centred_mean(row) * (0.5f / ATOMS);
}

int best_action(local const float* scores, const Chooser chooser) {
  const int side = !chooser.long_only && scores[SELL] > scores[0] ? SELL : 0;
  return scores[2] > scores[side] ? 2 : side;
}

// The group calls this together, on `count` rows of outputs. It leaves their probabilities and scores.
void score_outputs(local float* rows, local float* scores, int count, const Chooser chooser) {
  GROUP_FOR(row, count) {
    to_probabilities(rows + row * STRIDE);
    scores[row] = score(rows + row * STRIDE, chooser);
  }
}
