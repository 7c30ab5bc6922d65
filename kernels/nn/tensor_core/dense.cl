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

// The weights between that tile and tile `from` of the other side.
INLINE Tile weights_between(Dense layer, int direction, int from, int to, Packed packed) {
  const int place = direction == FORWARD ? from * layer.outputs + to : to * layer.outputs + from;
  return load_weights(packed, layer.matrix + place);
}

INLINE Tile facing(Tile weights, int direction) { return direction == FORWARD ? weights : transposed(weights); }
INLINE int source_tiles(Dense layer, int direction) { return direction == FORWARD ? layer.inputs : layer.outputs; }

// Weight tiles whose loads start together.
#define WEIGHT_BATCH 8

INLINE void add_products(PanelSums* sums, Panel from, Dense layer, int direction, int to, Packed packed) {
  const int count = source_tiles(layer, direction);
  LOOP(batch, (count + WEIGHT_BATCH - 1) / WEIGHT_BATCH) {
    const int start = batch * WEIGHT_BATCH;
    Tile weights[WEIGHT_BATCH];
    EACH(k, WEIGHT_BATCH) weights[k] = weights_between(layer, direction, min(start + k, count - 1), to, packed);
    EACH(k, WEIGHT_BATCH)
      if (start + k < count) {
        const Tile right = facing(weights[k], direction);
        EACH(m, PANEL_ROWS) multiply_add(&sums->at[m], panel_tile(from, start + k, m), right);
      }
  }
}

INLINE PanelSums through_layer(Panel from, Dense layer, int direction, int to, Packed packed) {
  PanelSums sums = first_sums(layer, direction, to, packed);
  add_products(&sums, from, layer, direction, to, packed);
  return sums;
}
