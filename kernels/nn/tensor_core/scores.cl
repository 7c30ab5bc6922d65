// What the two directions of causal attention share. SAMPLE_WARPS warps hold one window, each ROW_TILES x 16 steps.
// Heads are taken a group of KEY_TILES x 16 columns at a time: one head, or two whose keys have at most 8 numbers.
#include "nn/tensor_core/norm.cl"

// Tiles that all warps of a window can read: in local memory, or in registers when there is one warp.
#if SAMPLE_WARPS > 1
typedef local uint4* SharedTiles;
#define DECLARE_SHARED(name, tiles)              \
  LOCAL_TILES all_shared[WINDOWS][32 * (tiles)]; \
  SharedTiles name = all_shared[warp_index() / SAMPLE_WARPS % WINDOWS]
#define put_shared store_local_tile
#define get_shared load_local_tile
#define await_window() await_team(warp_index() / SAMPLE_WARPS, SAMPLE_WARPS)
#else
typedef Tile* SharedTiles;
#define DECLARE_SHARED(name, tiles) Tile name[tiles]
#define put_shared(shared, index, tile) shared[index] = tile
#define get_shared(shared, index) shared[index]
#define await_window()
#endif

// The place among them of a group's keys, values or the like: `part`, at these steps and columns.
#define SHARED(part, steps, columns) (((part)*WINDOW_TILES + (steps)) * KEY_TILES + (columns))
#define KEYS 0

// The place in the window of the warp's row tile m.
INLINE int own_tile(int m) { return SAMPLE_WARPS > 1 ? warp_index() % SAMPLE_WARPS * ROW_TILES + m : m; }

// In a group of two heads, these zero the other head's columns or rows.
INLINE Tile head_columns(Tile tile, int head) {
  if (GROUP_HEADS == 2) tile.at[2 - 2 * head] = tile.at[3 - 2 * head] = 0u;
  return tile;
}

INLINE Tile head_rows(Tile tile, int head) {
  if (GROUP_HEADS == 2) tile.at[1 - head] = tile.at[3 - head] = 0u;
  return tile;
}

enum { QUERY_PART, KEY_PART, VALUE_PART };

// 16 columns of the queries, keys or values.
INLINE RoundedSlice project_part(const RoundedStream* normalised, Packed block, int part, int slice) {
  const WeightRow weights = load_weight_row(block, MATRIX_PARTS + part * MIXED_TILES * WIDTH_TILES, slice);
  // The keys' bias moves all of a query's scores alike, and so changes nothing.
  const Columns bias = part == KEY_PART ? no_bias() : load_columns(block, VECTOR_PARTS + part * MIXED_TILES + slice);
  return rounded_slice(project(normalised, weights, bias));
}

// The key tiles that query tile `own` may see.
#define EACH_SEEN(j, own) \
  EACH(j, WINDOW_TILES)   \
    if (j <= (own))

// Whether no lane may see value i, as the compiler can tell: it lies in the upper right quarter on the diagonal.
INLINE bool is_unseen(int j, int own, int i) { return SAMPLE_WARPS == 1 && j == own && i / 2 == 2; }

// One head's attention weights from the queries of tile `own`, row m of `queries`, to the shared keys.
INLINE void attention_weights(Sums weights[WINDOW_TILES], const RoundedSlice queries[KEY_TILES], int m, int own,
                              int head, SharedTiles shared) {
  Rows most = rows_of(-INFINITY), total = rows_of(0.0f);
  EACH_SEEN(j, own) {
    weights[j] = zero_sums();
    EACH(k, KEY_TILES)
      multiply_add(&weights[j], head_columns(queries[k].at[m], head), get_shared(shared, SHARED(KEYS, j, k)));
    if (j == own)
      EACH(i, 8) weights[j].at[i] = column_index(i) <= row_index(i) ? weights[j].at[i] : (Real)(-INFINITY);
    EACH(i, 8)
      if (!is_unseen(j, own, i)) most.at[ROW_OF(i)] = larger(most.at[ROW_OF(i)], weights[j].at[i]);
  }
  const float scale = SCORE_SCALE * M_LOG2E_F;
  EACH(row, 2) most.at[row] = row_max(most.at[row]) * scale;
  EACH_SEEN(j, own)
    EACH(i, 8) {
      weights[j].at[i] = is_unseen(j, own, i) ? (Real)0.0f : quick_exp2(weights[j].at[i] * scale - most.at[ROW_OF(i)]);
      if (!is_unseen(j, own, i)) total.at[ROW_OF(i)] += weights[j].at[i];
    }
  EACH(row, 2) total.at[row] = quick_inverse(row_sum(total.at[row]));
  EACH_SEEN(j, own)
    EACH(i, 8)
      if (!is_unseen(j, own, i)) weights[j].at[i] *= total.at[ROW_OF(i)];
}
