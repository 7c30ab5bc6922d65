// What the training kernels share.
// Defines: BATCH, ENVS, DOUBLE_Q, FORECAST, and VARIANTS, which is 3 with all_actions and 1 without.

#include "agent/distribution.cl"

// An agent's rows: the batch at s, the batch at s' for double Q, the markets, and the batch at s' for the target.
#define NEXT_ROW (DOUBLE_Q ? BATCH : TARGET_ROW)
#define MARKET_ROW ((1 + DOUBLE_Q) * BATCH)
#define TARGET_ROW (MARKET_ROW + ENVS)
#define ROWS (TARGET_ROW + BATCH)

// The (position, action) pairs that one sample teaches.
#define PAIRS (VARIANTS * VARIANTS)
