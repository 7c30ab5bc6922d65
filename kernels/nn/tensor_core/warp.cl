// A warp of 32 lanes and the 16 x 16 tiles that it holds, in the layout of PTX's mma.m16n8k16.
// Lane l holds rows l / 4 and l / 4 + 8, and in each the columns 2t, 2t + 1, 2t + 8 and 2t + 9, where t = l % 4.
// With EMULATED, one work-item is a whole warp and a lane's variable is a vector of 32, so any device can test the
// rest.
#include "nn/tensor_core/bf16.cl"

#if EMULATED
typedef float Real __attribute__((ext_vector_type(32)));
typedef uint Word __attribute__((ext_vector_type(32)));
typedef int Index __attribute__((ext_vector_type(32)));
#define WARP_ITEMS 1
#define EACH_LANE for (int lane = 0; lane < 32; ++lane)
#define OWN(variable) (variable)[lane]
#define UNROLL _Pragma("nounroll")
#define UNROLL_A_FEW UNROLL
#define INLINE static
#define PRIMITIVE static __attribute__((noinline))
#else
typedef float Real;
typedef uint Word;
typedef int Index;
#define WARP_ITEMS 32
#define EACH_LANE for (int lane = get_local_id(0) & 31, once = 1; once; once = 0)
#define OWN(variable) (variable)
#define UNROLL _Pragma("unroll")
#define UNROLL_A_FEW _Pragma("unroll 4")
#define INLINE static inline __attribute__((always_inline))
#define PRIMITIVE INLINE
#endif

// Loops: unrolled, so that arrays stay in registers; partly so, to start several turns' loads at once; and not at all.
#define EACH(index, count) UNROLL for (int index = 0; index < (count); ++index)
#define PIPELINE(index, count) UNROLL_A_FEW for (int index = 0; index < (count); ++index)
#define LOOP(index, count) _Pragma("nounroll") for (int index = 0; index < (count); ++index)

// Declares tiles in local memory. NVIDIA's driver would start them 16 bytes into a line, which slows copies to them.
#define LOCAL_TILES __attribute__((aligned(128))) local uint4

// A tile in fp32. Value i lies in the lane's row ROW_OF(i) of two and its column COLUMN_OF(i) of four.
typedef struct {
  Real at[8];
} Sums;
#define ROW_OF(i) (((i) >> 1) & 1)
#define COLUMN_OF(i) (((i)&1) + 2 * ((i) >> 2))

#define BF16_ONES 0x3F803F80u

// A tile in bf16. Word j holds values 2j and 2j + 1.
typedef struct {
  Word at[4];
} Tile;

// A number for each of a lane's four columns, and one for each of its two rows.
typedef struct {
  Real at[4];
} Columns;
typedef struct {
  Real at[2];
} Rows;

PRIMITIVE Word round_pair(Real low, Real high) {
  Word result;
  EACH_LANE OWN(result) = bf16_pair(OWN(low), OWN(high));
  return result;
}

#if EMULATED
#include "nn/tensor_core/emulated.cl"
#else
#include "nn/tensor_core/ptx.cl"
#endif

INLINE Tile load_matrices(local const uint4* rows, Index row) { return load_matrices_from(rows, 0, row); }
INLINE Tile load_transposed_matrices(local const uint4* rows, Index row) {
  return load_transposed_matrices_from(rows, 0, row);
}

INLINE Index lane_index(void) {
  Index index;
  EACH_LANE OWN(index) = lane;
  return index;
}

// The row and the column of value i within its tile.
PRIMITIVE Index row_index(int i) { return (lane_index() >> 2) + 8 * ROW_OF(i); }
PRIMITIVE Index column_index(int i) { return 2 * (lane_index() & 3) + (i & 1) + 8 * (i >> 2); }

// Over the four lanes that share a row.
PRIMITIVE Real row_sum(Real value) {
  value += exchange(value, 1);
  return value + exchange(value, 2);
}

PRIMITIVE Real row_max(Real value) {
  value = larger(value, exchange(value, 1));
  return larger(value, exchange(value, 2));
}

INLINE Rows rows_of(float value) {
  Rows rows;
  EACH(row, 2) rows.at[row] = value;
  return rows;
}

INLINE Sums zero_sums(void) {
  Sums sums;
  EACH(i, 8) sums.at[i] = 0.0f;
  return sums;
}

INLINE Tile zero_tile(void) {
  Tile tile;
  EACH(j, 4) tile.at[j] = 0u;
  return tile;
}

// Every row equal to `columns`.
INLINE Sums repeated(Columns columns) {
  Sums sums;
  EACH(i, 8) sums.at[i] = columns.at[COLUMN_OF(i)];
  return sums;
}

PRIMITIVE Tile rounded(Sums sums) {
  Tile tile;
  EACH(j, 4) tile.at[j] = round_pair(sums.at[2 * j], sums.at[2 * j + 1]);
  return tile;
}

PRIMITIVE Sums widened(Tile tile) {
  Sums sums;
  EACH(j, 4) EACH_LANE {
      OWN(sums.at[2 * j]) = as_float(OWN(tile.at[j]) << 16);
      OWN(sums.at[2 * j + 1]) = as_float(OWN(tile.at[j]) & 0xFFFF0000u);
    }
  return sums;
}

PRIMITIVE Tile transposed(Tile tile) {
  const Tile result = {
      {transpose_8x8(tile.at[0]), transpose_8x8(tile.at[2]), transpose_8x8(tile.at[1]), transpose_8x8(tile.at[3])}};
  return result;
}

// sums += left * transpose(right)
PRIMITIVE void multiply_add(Sums* sums, Tile left, Tile right) {
  mma_16x8x16(sums->at, left, right.at[0], right.at[2]);
  mma_16x8x16(sums->at + 4, left, right.at[1], right.at[3]);
}

// Adds each row of `tile` to the four values of `totals`: its left half to the first two, and its right half to the
// others. The words go in as a right operand has them, which spares moving them.
INLINE void add_row_sums(Sums* totals, Tile tile) {
  const Tile swapped = {{tile.at[0], tile.at[2], tile.at[1], tile.at[3]}};
  const Word even = (lane_index() & 4) == 0 ? (Word)BF16_ONES : (Word)0u;
  mma_16x8x16(totals->at, swapped, even, even ^ BF16_ONES);
}

INLINE Rows row_sums(Sums totals) {
  const Rows rows = {{totals.at[0] + totals.at[2], totals.at[1] + totals.at[3]}};
  return rows;
}
