// The attention encoder from its input to the last block's attention: all the work that covers a whole window.
// A work-group takes WINDOWS windows at a time, a round, all with the same weights. Each group has an equal run of all
// agents' rounds, so that the weights seldom change. Steps past WINDOW are padding that no real step sees.
#include "nn/tensor_core/blocks.cl"
#include "nn/tensor_core/dropout.cl"
#include "nn/tensor_core/feed_forward.cl"
#include "nn/tensor_core/last_attention.cl"

#define SHARED_TILES(of_blocks) ((of_blocks) > LAST_SHARED_TILES ? (of_blocks) : LAST_SHARED_TILES)
#define ROUNDS_OF(rows) (((rows) + WINDOWS - 1) / WINDOWS)

// Where the run of this group, or of a later one, starts.
INLINE int run_start(int rounds, int later) { return (ulong)rounds * (get_group_id(0) + later) / get_num_groups(0); }

#define EACH_OWN_ROUND(round, rounds) \
  _Pragma("nounroll") for (int round = run_start(rounds, 0), end = run_start(rounds, 1); round < end; ++round)

// The row of this warp's window in a round, or -1 past the last of `rows`. Emulated teams must all work.
// Warps beyond the windows' only help to stage the weights.
INLINE int own_row(int round, int rows) {
  const int row = round * WINDOWS + warp_index() / SAMPLE_WARPS;
  return row < rows && warp_index() < WINDOWS * SAMPLE_WARPS ? row : EMULATED ? rows - 1 : -1;
}

INLINE Record window_record(global uint4* saved, size_t agent, int row, int wanted) {
  return steps_record(saved, agent, (wanted ? row : 0) * WINDOW_TILES + own_tile(0), wanted);
}

INLINE Mask window_mask(Packed packed, int layer, int row) {
  return mask_of(packed, layer, row * WINDOW + 16 * own_tile(0), min(row + 1, TRAINED_ROWS) * WINDOW);
}
