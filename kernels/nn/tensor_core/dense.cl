// Dense layers for a work-group of PANEL_ROWS x 16 rows. Activations lie in panels of local memory, and the warps share
// out a layer's outputs, so that the group reads each weight once. A matrix's tiles lie [inputs][outputs].
#include "nn/tensor_core/weights.cl"

#define WARPS 8
#define EACH_OWN_TILE(n, count) _Pragma("nounroll") for (int n = warp_index(); n < (count); n += WARPS)
#define await_group() barrier(CLK_LOCAL_MEM_FENCE)

// Sizes and places, in tiles.
typedef struct {
  int inputs, outputs, matrix, bias, saved_input, saved_gradient;
} Dense;

// [tiles][PANEL_ROWS] in bf16, or [tiles][PANEL_ROWS][2] in fp32.
typedef local uint4* Panel;

// Layers pass between `narrow` and `wide`, of NARROW_TILES and WIDE_TILES. `encoding` outlasts the head's variants.
typedef struct {
  Panel narrow, wide, encoding;
} Panels;

// 16 columns of the group's rows.
typedef struct {
  Sums at[PANEL_ROWS];
} PanelSums;

// The records of the group's rows, `step` tiles apart. Only the first `count` exist.
typedef struct {
  global uint4* tiles;
  int step, count;
} Records;

// The group's rows of an agent start at `first`, and exist below `end`.
typedef struct {
  int first, end;
} RowRange;

INLINE RowStarts tile_rows(RowRange rows, int m, int stride) {
  return rows_between(rows.first + 16 * m, rows.end, stride);
}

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

// Such rows pass through `wide` in parts. There they lie row by row in bf16, padded to spread over the banks.
#define PART_TILES ((WIDE_TILES - 1) / 4 * 4)
#define PART_PITCH (2 * PART_TILES + 1)

INLINE Tile part_tile(Panel wide, int k, int m) {
  return load_matrices_from(wide, 16 * m * PART_PITCH + 2 * k, (lane_index() & 15) * PART_PITCH + (lane_index() >> 4));
}

INLINE Tile panel_tile(Panel panel, int k, int m) { return load_local_tile(panel, k * PANEL_ROWS + m); }
INLINE void put_tile(Panel panel, int k, int m, Tile tile) { store_local_tile(panel, k * PANEL_ROWS + m, tile); }

INLINE Sums panel_sums(Panel panel, int k, int m) {
  return from_halves(panel_tile(panel, 2 * k, 2 * m), panel_tile(panel, 2 * k, 2 * m + 1));
}

INLINE void put_sums(Panel panel, int k, const PanelSums* sums) {
  EACH(m, PANEL_ROWS)
    EACH(second, 2) put_tile(panel, 2 * k, 2 * m + second, half_bits(sums->at[m], second));
}

INLINE void save_tile(Records records, int place, int m, Tile tile) {
  if (m < records.count) store_tile(records.tiles, place + m * records.step, tile);
}

// Rows past the records get the last one's.
INLINE Tile saved_tile(Records records, int place, int m) {
  return load_tile(records.tiles, place + min(m, records.count - 1) * records.step);
}

INLINE void save_panel(Records records, int place, Panel panel, int tiles) {
  if (records.count <= 0) return;
  EACH_OWN_TILE(k, tiles)
    EACH(m, PANEL_ROWS) save_tile(records, place + k, m, panel_tile(panel, k, m));
}

enum { FORWARD, BACKWARD };

// Where tile `to` of a layer's outputs, or going backward of its inputs' gradient, starts from.
INLINE PanelSums first_sums(Dense layer, int direction, int to, Packed packed) {
  const Sums first = direction == FORWARD ? repeated(load_columns(packed, layer.bias + to)) : zero_sums();
  PanelSums sums;
  EACH(m, PANEL_ROWS) sums.at[m] = first;
  return sums;
}

// Weight tiles whose loads start together.
#define WEIGHT_BATCH 8

// Adds what comes from tiles `first` and on, `count` of which lie in `from`, as tiles or as a part.
INLINE void add_products(PanelSums* sums, Panel from, bool is_part, int first, int count, Dense layer, int direction,
                         int to, Packed packed) {
  const int step = direction == FORWARD ? layer.outputs : 1;
  packed = packed_from(packed, layer.matrix + first * step + (direction == FORWARD ? to : to * layer.outputs), 0);
  LOOP(batch, (count + WEIGHT_BATCH - 1) / WEIGHT_BATCH) {
    const int start = batch * WEIGHT_BATCH;
    Tile weights[WEIGHT_BATCH];
    EACH(k, WEIGHT_BATCH) weights[k] = load_weights(packed, min(start + k, count - 1) * step);
    EACH(k, WEIGHT_BATCH)
      if (start + k < count) {
        const Tile right = direction == FORWARD ? weights[k] : transposed(weights[k]);
        EACH(m, PANEL_ROWS)
          multiply_add(&sums->at[m], is_part ? part_tile(from, start + k, m) : panel_tile(from, start + k, m), right);
      }
  }
}

INLINE PanelSums through_layer(Panel from, Dense layer, int direction, int to, Packed packed) {
  PanelSums sums = first_sums(layer, direction, to, packed);
  add_products(&sums, from, false, 0, direction == FORWARD ? layer.inputs : layer.outputs, layer, direction, to,
               packed);
  return sums;
}

// Runs whose reads start together.
#define RUN_BATCH (PANEL_ROWS > 4 ? 1 : 2)

// Reads `tiles` of each row from tile `first` on, a run of 64 neighbouring floats at a time. Columns past the row's end
// repeat a real one, and meet only zero weights.
INLINE void read_part(const FloatRows* rows, Panel wide, int first, int tiles) {
  local uint* words = (local uint*)(wide + warp_index() * WARP_ROWS * PART_PITCH);
  const bool even = rows->count % 2 == 0;
  LOOP(batch, (tiles + 4 * RUN_BATCH - 1) / (4 * RUN_BATCH)) {
    Real lows[RUN_BATCH][WARP_ROWS], highs[RUN_BATCH][WARP_ROWS];
    EACH(run, RUN_BATCH)
      if (4 * run < tiles)
        EACH(i, WARP_ROWS) EACH_LANE {
            const int column = min(16 * first + 64 * (batch * RUN_BATCH + run) + 2 * lane, rows->count - 1 - even);
            global const float* from = rows->values + (max(rows->starts[i], 0) + column);
            OWN(lows[run][i]) = from[0], OWN(highs[run][i]) = from[even || column + 1 < rows->count];
          }
    EACH(run, RUN_BATCH)
      if (4 * run < tiles && 4 * (batch * RUN_BATCH + run) < PART_TILES)
        EACH(i, WARP_ROWS) {
          const Word pairs = rows->starts[i] < 0 ? (Word)0u : round_pair(lows[run][i], highs[run][i]);
          EACH_LANE words[4 * i * PART_PITCH + 32 * (batch * RUN_BATCH + run) + (lane & 24) + (lane & 7) / 2 +
                          4 * (lane & 1)] = OWN(pairs);
        }
  }
}

// The same from rows of any length, which pass through `wide` and are saved. The group calls it together, once for each
// turn; a warp's tile is `turn * WARPS + warp_index()`, and may lie past the last.
#define TURNS(tiles) (((tiles) + WARPS - 1) / WARPS)
INLINE PanelSums stream_through_layer(const FloatRows* rows, Panel wide, Dense layer, int direction, int turn,
                                      Packed packed, Records records) {
  const int tiles = direction == FORWARD ? layer.inputs : layer.outputs, results = layer.inputs + layer.outputs - tiles;
  const int place = direction == FORWARD ? layer.saved_input : layer.saved_gradient, to = turn * WARPS + warp_index();
  if (turn > 0) records.count = 0;
  PanelSums sums = first_sums(layer, direction, min(to, results - 1), packed);
  LOOP(part, (tiles + PART_TILES - 1) / PART_TILES) {
    const int first = part * PART_TILES, count = min(tiles - first, PART_TILES);
    read_part(rows, wide, first, min(tiles, PART_TILES));
    await_group();
    if (to < results) add_products(&sums, wide, true, first, count, layer, direction, to, packed);
    if (records.count > 0)
      EACH_OWN_TILE(k, count)
        EACH(m, PANEL_ROWS) save_tile(records, place + first + k, m, part_tile(wide, k, m));
    await_group();
  }
  return sums;
}
