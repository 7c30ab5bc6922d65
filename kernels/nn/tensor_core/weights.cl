// One agent's online or frozen parameters, as step.cl packs them: matrices in tiles [outputs][inputs], and biases,
// gains and positions in fp32. Both are indexed in tiles: 256 weights, or 16 floats. A weight tile lies with its middle
// words swapped, so that each mma's right operand is a pair of neighbouring registers.
// With STAGED_TILES, a work-group first copies that many weight tiles, and the vectors, to local memory, where no load
// waits behind a cache miss.
#include "nn/tensor_core/memory.cl"

#if STAGED_TILES
#define WEIGHTS_SPACE local
#else
#define WEIGHTS_SPACE global
#endif

typedef struct {
  WEIGHTS_SPACE const uint4 *matrices, *vectors;
  int first_matrix;
} Packed;

INLINE Packed packed_from(Packed packed, int matrix, int vector) {
  const Packed later = {packed.matrices, packed.vectors + 4 * vector, packed.first_matrix + matrix};
  return later;
}

// `matrices` is [agents][online, frozen][MATRIX_TILES] and `vectors` is [agents][online, frozen][VECTOR_TILES].
// USE_WEIGHTS declares `packed`, for the tiles from `first` on. The group reaches it together.
#if STAGED_TILES

#define DECLARE_STAGE() LOCAL_TILES staged_matrices[32 * STAGED_TILES], staged_vectors[4 * VECTOR_TILES]
#define USE_WEIGHTS(agent, frozen, first, changed)                                                              \
  if (changed) stage_weights(staged_matrices, staged_vectors, matrices + 32 * (first), vectors, agent, frozen); \
  const Packed packed = {staged_matrices, staged_vectors, -(first)}

INLINE void stage_weights(local uint4* staged_matrices, local uint4* staged_vectors, global const uint4* matrices,
                          global const uint4* vectors, size_t agent, int frozen) {
  matrices += (2 * agent + frozen) * MATRIX_TILES * 32;
  vectors += (2 * agent + frozen) * VECTOR_TILES * 4;
  barrier(CLK_LOCAL_MEM_FENCE);
  LOOP(turn, (4 * VECTOR_TILES + 32 * WARPS - 1) / (32 * WARPS)) EACH_LANE {
      const int at = 32 * (turn * WARPS + warp_index()) + lane;
      if (at < 4 * VECTOR_TILES) copy_soon(staged_vectors + at, vectors + at);
    }
  close_batch();
  LOOP(turn, (STAGED_TILES + 16 * WARPS - 1) / (16 * WARPS)) {
    const int first = 16 * (turn * WARPS + warp_index());
    Tile tiles[16];
    EACH(i, 16) tiles[i] = load_unchanging_tile(matrices, min(first + i, STAGED_TILES - 1));
    EACH(i, 16)
      if (first + i < STAGED_TILES) store_as_saved(staged_matrices, first + i, unswapped(tiles[i]));
  }
  await_all_batches_but(0);
  barrier(CLK_LOCAL_MEM_FENCE);
}

INLINE Tile load_weights(Packed packed, int index) { return as_right(packed.matrices, packed.first_matrix + index); }
INLINE Tile load_left_weights(Packed packed, int index) {
  return as_left(packed.matrices, packed.first_matrix + index);
}

INLINE Tile load_transposed_weights(Packed packed, int index) {
  return transposed_as_right(packed.matrices, packed.first_matrix + index);
}

INLINE Tile load_transposed_left_weights(Packed packed, int index) {
  return transposed_as_left(packed.matrices, packed.first_matrix + index);
}

INLINE float4 load_four(local const uint4* address) { return as_float4(*address); }

#else

#define DECLARE_STAGE()
#define USE_WEIGHTS(agent, frozen, first, changed) const Packed packed = packed_for(matrices, vectors, agent, frozen)

INLINE Packed packed_for(global const uint4* matrices, global const uint4* vectors, size_t agent, int frozen) {
  const Packed packed = {matrices + (2 * agent + frozen) * MATRIX_TILES * 32,
                         vectors + (2 * agent + frozen) * VECTOR_TILES * 4, 0};
  return packed;
}

INLINE Tile load_weights(Packed packed, int index) {
  return unswapped(load_unchanging_tile(packed.matrices + 32 * packed.first_matrix, index));
}
INLINE Tile load_transposed_weights(Packed packed, int index) { return transposed(load_weights(packed, index)); }
#define load_left_weights load_weights
#define load_transposed_left_weights load_transposed_weights

INLINE float4 load_four(global const uint4* address) { return as_float4(load_unchanging(address)); }

#endif

// Each lane reads the vector tile that `index` names for it.
PRIMITIVE Columns gather_columns(Packed packed, Index index) {
  Columns columns;
  EACH_LANE {
    const float4 four = load_four(packed.vectors + (lane & 3) + 4 * OWN(index));
    OWN(columns.at[0]) = four.x, OWN(columns.at[1]) = four.y, OWN(columns.at[2]) = four.z, OWN(columns.at[3]) = four.w;
  }
  return columns;
}

INLINE Columns load_columns(Packed packed, int index) { return gather_columns(packed, (Index)index); }

DEFINE_ROWS_READER(read_vector_as_rows, WEIGHTS_SPACE)

INLINE Rows load_as_rows(Packed packed, int index) {
  return read_vector_as_rows((WEIGHTS_SPACE const float*)(packed.vectors + 4 * index));
}
