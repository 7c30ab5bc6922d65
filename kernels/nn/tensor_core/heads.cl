// The last block's attention takes its heads in passes, each with up to 8 heads as the 8 columns of one product.
#include "nn/tensor_core/scores.cl"

#define LESSER(a, b) ((a) < (b) ? (a) : (b))
#define PASS_SLICES LESSER(GROUP_HEADS == 2 ? 4 : 8 / KEY_TILES * KEY_TILES, MIXED_TILES)
#define EACH_PASS(first) _Pragma("nounroll") for (int first = 0; first < MIXED_TILES; first += PASS_SLICES)
#define EACH_PASS_SLICE(k, first) \
  EACH(k, PASS_SLICES)            \
    if (MIXED_TILES % PASS_SLICES == 0 || (first) + k < MIXED_TILES)

// 16 rows by 8 heads, as the left half of a tile. Transposed, it is a product's right operand.
typedef struct {
  Real at[4];
} HeadSums;
typedef struct {
  Word at[2];
} Heads;

INLINE HeadSums same_for_heads(Rows rows) {
  HeadSums sums;
  EACH(i, 4) sums.at[i] = rows.at[ROW_OF(i)];
  return sums;
}

INLINE Heads rounded_heads(HeadSums sums) {
  const Heads heads = {{round_pair(sums.at[0], sums.at[1]), round_pair(sums.at[2], sums.at[3])}};
  return heads;
}

INLINE Heads transposed_heads(Heads heads) {
  EACH(j, 2) heads.at[j] = transpose_8x8(heads.at[j]);
  return heads;
}

INLINE Tile side_by_side(Heads left, Heads right) {
  const Tile tile = {{left.at[0], left.at[1], right.at[0], right.at[1]}};
  return tile;
}

INLINE Heads no_heads(void) {
  const Heads heads = {{0u, 0u}};
  return heads;
}

INLINE void add_heads_product(HeadSums* sums, Tile left, Heads right) {
  mma_16x8x16(sums->at, left, right.at[0], right.at[1]);
}

// The head, within its pass, of the upper or the lower 8 rows of slice k.
INLINE int own_head(int k, int lower) { return GROUP_HEADS == 2 ? 2 * k + lower : k / KEY_TILES; }

// Whether value i of that slice lies in the column of its own head.
INLINE Index is_own_head(int k, int i) { return column_index(i) == own_head(k, ROW_OF(i)); }

PRIMITIVE Heads own_heads_only(HeadSums sums, int k) {
  EACH(i, 4) sums.at[i] = is_own_head(k, i) ? sums.at[i] : (Real)0.0f;
  return rounded_heads(sums);
}
