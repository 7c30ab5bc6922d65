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

// Rows of floats in global memory, as read_floats takes them. A warp reads those of row tile OWN_ROW_TILE, of which
// PANEL_ROWS divides WARPS.
#define OWN_ROW_TILE (warp_index() % PANEL_ROWS)
typedef struct {
  global const float* values;
  RowStarts starts;
  int count, alignment;
} FloatRows;

INLINE RowStarts tile_rows(RowRange rows, int m, int stride) {
  return rows_between(rows.first + 16 * m, rows.end, stride);
}

INLINE FloatRows float_rows(global const float* values, RowRange rows, int stride, int count, int alignment) {
  const FloatRows result = {values, tile_rows(rows, OWN_ROW_TILE, stride), count, alignment};
  return result;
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

// Adds what comes from tiles `first` and on, `count` of which lie in `from`.
INLINE void add_products(PanelSums* sums, Panel from, int first, int count, Dense layer, int direction, int to,
                         Packed packed) {
  const int step = direction == FORWARD ? layer.outputs : 1;
  packed = packed_from(packed, layer.matrix + first * step + (direction == FORWARD ? to : to * layer.outputs), 0);
  LOOP(batch, (count + WEIGHT_BATCH - 1) / WEIGHT_BATCH) {
    const int start = batch * WEIGHT_BATCH;
    Tile weights[WEIGHT_BATCH];
    EACH(k, WEIGHT_BATCH) weights[k] = load_weights(packed, min(start + k, count - 1) * step);
    EACH(k, WEIGHT_BATCH)
      if (start + k < count) {
        const Tile right = direction == FORWARD ? weights[k] : transposed(weights[k]);
        EACH(m, PANEL_ROWS) multiply_add(&sums->at[m], panel_tile(from, start + k, m), right);
      }
  }
}

INLINE PanelSums through_layer(Panel from, Dense layer, int direction, int to, Packed packed) {
  PanelSums sums = first_sums(layer, direction, to, packed);
  add_products(&sums, from, 0, direction == FORWARD ? layer.inputs : layer.outputs, layer, direction, to, packed);
  return sums;
}

// Tiles whose reads start together.
#define READ_BATCH 4

// Puts `count` tiles of the rows, from tile `first` on, into `wide` and the records. `most` bounds `count`.
INLINE void read_part(const FloatRows* rows, Panel wide, int first, int count, int most, Records records, int place) {
  const int m = OWN_ROW_TILE, share = (most * PANEL_ROWS + WARPS - 1) / WARPS;
  LOOP(batch, (share + READ_BATCH - 1) / READ_BATCH) {
    const int start = warp_index() / PANEL_ROWS * share + batch * READ_BATCH;
    Tile tiles[READ_BATCH];
    EACH(i, READ_BATCH)
      if (i < share)
        tiles[i] = rounded(read_floats(rows->values, rows->starts, first + start + i, rows->count, rows->alignment));
    EACH(i, READ_BATCH)
      if (batch * READ_BATCH + i < share && start + i < count) {
        put_tile(wide, start + i, m, tiles[i]);
        save_tile(records, place + first + start + i, m, tiles[i]);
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
  LOOP(part, (tiles + WIDE_TILES - 1) / WIDE_TILES) {
    const int first = part * WIDE_TILES, count = min(tiles - first, WIDE_TILES);
    read_part(rows, wide, first, count, min(tiles, WIDE_TILES), records, place);
    await_group();
    if (to < results) add_products(&sums, wide, first, count, layer, direction, to, packed);
    await_group();
  }
  return sums;
}
