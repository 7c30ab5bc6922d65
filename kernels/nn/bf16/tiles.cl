// Between fp32 matrices in global memory, bf16 matrices in local memory and a warp's tiles.
// A chunk is 8 bf16 values of one line. ALIGNED promises whole chunks of fp32 at multiples of 16 bytes, and PAIRED that
// the matrices of read_sums and write_sums have even widths.
#include "nn/tensor.cl"
#include "nn/tensor_core/bf16.cl"
#include "nn/tensor_core/warp.cl"

// The first `count` floats from values[at] on, and then any. With `count` at most 0, `at` may be anything.
// Every lane loads, from a place that exists, since a branch would keep the loads from starting early.
INLINE float8 load_chunk(global const float* values, int at, int count) {
  global const float* from = values + (count > 0 ? at : 0);
#if ALIGNED
  return (float8)(((global const float4*)from)[0], ((global const float4*)from)[1]);
#else
  const int8 places = min((int8)(0, 1, 2, 3, 4, 5, 6, 7), max(count - 1, 0));
  return (float8)(from[0], from[places.s1], from[places.s2], from[places.s3], from[places.s4], from[places.s5],
                  from[places.s6], from[places.s7]);
#endif
}

// The first `count` of `eight`, and then zeros.
INLINE uint4 round_chunk(float8 eight, int count) {
  if (!ALIGNED) eight = (int8)(0, 1, 2, 3, 4, 5, 6, 7) < count ? eight : (float8)0.0f;
  const uint4 chunk = (uint4)(bf16_pair(eight.s0, eight.s1), bf16_pair(eight.s2, eight.s3),
                              bf16_pair(eight.s4, eight.s5), bf16_pair(eight.s6, eight.s7));
  return count > 0 ? chunk : (uint4)0;
}

INLINE uint4 read_chunk(global const float* values, int at, int count) {
  return round_chunk(load_chunk(values, at, count), count);
}

// A chunk's place in a staged matrix with `chunks` a line: 2, 4, 8 or 16. Chunks trade places within their line, so
// that those of 8 neighbouring lines lie in different banks.
#define STAGED_PLACE(line, chunk, chunks) \
  ((line) * (chunks) + ((chunk) ^ (((line) >> ((chunks) == 2 ? 2 : (chunks) == 4 ? 1 : 0)) & ((chunks)-1) & 7)))

// The tile of a staged matrix at line 16 * down and column 16 * across, or its transpose, as a product's left or right
// operand. The four matrices load in the order in which the instruction needs their registers.
INLINE Tile staged_tile(local const uint4* staged, int chunks, int down, int across, bool transposed, bool right) {
  const Index lane = lane_index();
  const Index line = transposed == right ? lane & 15 : (lane & 7) | (lane & 16) >> 1;
  const Index chunk = transposed == right ? lane >> 4 : (lane >> 3) & 1;
  const Index place = (STAGED_PLACE(line, chunk, chunks) ^ (2 * across)) + 16 * down * chunks;
  const Tile tile = transposed ? load_transposed_matrices(staged, place) : load_matrices(staged, place);
  const Tile swapped = {{tile.at[0], tile.at[2], tile.at[1], tile.at[3]}};
  return right ? swapped : tile;
}

typedef struct {
  global float* values;
  int rows, columns, stride;
} Matrix;

#define PAIR_ROW (first_row + (lane >> 2) + 8 * (j & 1))
#define PAIR_COLUMN (first_column + 2 * (lane & 3) + 8 * (j >> 1))

// Zeros outside the matrix. Above 0, `period` is the rows after which it repeats.
PRIMITIVE Sums read_sums(const Matrix* matrix, int first_row, int first_column, int period) {
  Sums sums;
  EACH(j, 4) EACH_LANE {
      const int row = min(PAIR_ROW, matrix->rows - 1), column = PAIR_COLUMN, last = matrix->columns - 1;
      global const float* from = matrix->values + (period > 0 ? (int)((uint)row % (uint)period) : row) * matrix->stride;
      const float2 pair = PAIRED ? *(global const float2*)(from + min(column, last - 1))
                                 : (float2)(from[min(column, last)], from[min(column + 1, last)]);
      OWN(sums.at[2 * j]) = row == PAIR_ROW && column <= last ? pair.x : 0.0f;
      OWN(sums.at[2 * j + 1]) = row == PAIR_ROW && column + !PAIRED <= last ? pair.y : 0.0f;
    }
  return sums;
}

PRIMITIVE void write_sums(const Matrix* matrix, int first_row, int first_column, Sums sums) {
  EACH(j, 4) EACH_LANE {
      global float* to = matrix->values + PAIR_ROW * matrix->stride + PAIR_COLUMN;
      const float2 pair = (float2)(OWN(sums.at[2 * j]), OWN(sums.at[2 * j + 1]));
      const int count = PAIR_ROW < matrix->rows ? matrix->columns - PAIR_COLUMN : 0;
      if (PAIRED && count > 0) *(global float2*)to = pair;
      if (!PAIRED && count > 0) to[0] = pair.x;
      if (!PAIRED && count > 1) to[1] = pair.y;
    }
}
