// A dense layer whose input is rows of floats in global memory. They pass through a panel in runs of 64 columns, and
// the next run and its weights are on their way while one is multiplied.
#include "nn/tensor_core/dense.cl"

// The rows of `count` floats that a warp reads for its group. A negative start is a row that is not there.
#define WARP_ROWS (16 * PANEL_ROWS / WARPS)
typedef struct {
  global const float* values;
  int starts[WARP_ROWS], count;
} FloatRows;

INLINE void find_rows(FloatRows* found, global const float* values, RowRange rows, int stride, int count) {
  const int first = rows.first + warp_index() * WARP_ROWS;
  found->values = values, found->count = count;
  EACH(i, WARP_ROWS) found->starts[i] = first + i < rows.end ? (first + i) * stride : -1;
}

// A run lies row by row in bf16, padded to spread over the banks. The panel holds two.
#define RUN_TILES 4
#define RUN_PITCH (2 * RUN_TILES + 1)

// A lane's two neighbouring columns of the warp's rows, and the weights for the warp's tile.
typedef struct {
  Real lows[WARP_ROWS], highs[WARP_ROWS];
  Tile weights[RUN_TILES];
} Run;

// Columns past the row's end repeat a real one, and meet only zero weights.
INLINE void fetch_run(Run* run, int index, const FloatRows* rows, Dense layer, int direction, int to, Packed packed) {
  const bool even = rows->count % 2 == 0;
  EACH(i, WARP_ROWS) EACH_LANE {
      const int column = min(16 * RUN_TILES * index + 2 * lane, rows->count - 1 - even);
      global const float* from = rows->values + (uint)(max(rows->starts[i], 0) + column);
      OWN(run->lows[i]) = from[0], OWN(run->highs[i]) = from[even || column + 1 < rows->count];
    }
  const int last = source_tiles(layer, direction) - 1;
  EACH(k, RUN_TILES) run->weights[k] = weights_between(layer, direction, min(RUN_TILES * index + k, last), to, packed);
}

INLINE void put_run(Panel place, const Run* run, const FloatRows* rows) {
  local uint* words = (local uint*)(place + warp_index() * WARP_ROWS * RUN_PITCH);
  EACH(i, WARP_ROWS) {
    const Word pairs = rows->starts[i] < 0 ? (Word)0u : round_pair(run->lows[i], run->highs[i]);
    EACH_LANE words[4 * i * RUN_PITCH + (lane & 24) + (lane & 7) / 2 + 4 * (lane & 1)] = OWN(pairs);
  }
}

INLINE Tile run_tile(Panel place, int k, int m) {
  return load_matrices_from(place, 16 * m * RUN_PITCH + 2 * k, (lane_index() & 15) * RUN_PITCH + (lane_index() >> 4));
}

// As through_layer, and it saves the rows. The group calls it together, once for each turn; a warp's tile is
// `turn * WARPS + warp_index()`, and may lie past the last.
#define TURNS(tiles) (((tiles) + WARPS - 1) / WARPS)
INLINE PanelSums stream_through_layer(const FloatRows* rows, Panel wide, Dense layer, int direction, int turn,
                                      Packed packed, Records records) {
  const int tiles = source_tiles(layer, direction), results = layer.inputs + layer.outputs - tiles;
  const int saved = direction == FORWARD ? layer.saved_input : layer.saved_gradient;
  const int to = turn * WARPS + warp_index(), real = min(to, results - 1);
  PanelSums sums = first_sums(layer, direction, real, packed);
  Run next;
  fetch_run(&next, 0, rows, layer, direction, real, packed);
  LOOP(index, (tiles + RUN_TILES - 1) / RUN_TILES) {
    const Panel place = wide + index % 2 * 16 * PANEL_ROWS * RUN_PITCH;
    const int first = RUN_TILES * index;
    const Run run = next;
    put_run(place, &run, rows);
    if (first + RUN_TILES < tiles) fetch_run(&next, index + 1, rows, layer, direction, real, packed);
    await_group();
    EACH(k, RUN_TILES)
      if (to < results && first + k < tiles) {
        const Tile right = facing(run.weights[k], direction);
        EACH(m, PANEL_ROWS) multiply_add(&sums.at[m], run_tile(place, k, m), right);
      }
    EACH_OWN_TILE(tile, turn == 0 ? RUN_TILES * records.count : 0) {
      const int k = tile % RUN_TILES, m = tile / RUN_TILES;
      if (first + k < tiles) save_tile(records, saved + first + k, m, run_tile(place, k, m));
    }
  }
  await_group();
  return sums;
}
