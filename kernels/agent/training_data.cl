// What the training kernels share. agent/src/device_data.hpp mirrors the structs and documents their fields.
// Defines: BATCH, ENVS, DOUBLE_Q, and VARIANTS, which is 3 with all_actions and 1 without.

#include "agent/distribution.cl"

// An agent's rows: the batch at s, the batch at s' for double Q, the markets, and the batch at s' for the target.
#define NEXT_ROW (DOUBLE_Q ? BATCH : TARGET_ROW)
#define MARKET_ROW ((1 + DOUBLE_Q) * BATCH)
#define TARGET_ROW (MARKET_ROW + ENVS)
#define ROWS (TARGET_ROW + BATCH)

// The (position, action) pairs that one sample teaches.
#define PAIRS (VARIANTS * VARIANTS)

typedef struct {
  ulong seed;
  Chooser chooser;
  int series_offset;
  float gamma, vmin, atom_step;
  uint n_step, first_stage, episode, planned_updates;
  float epsilon_start, epsilon_end;
  uint epsilon_updates;
  float alpha, beta;
  uint unused;
} AgentData;

typedef struct {
  int slot, action;
  float discount, weight, loss;
  float rewards[ACTIONS * ACTIONS];
} Sample;

typedef struct {
  float updates, loss, value, clipped_low, clipped_high;
} Tally;
