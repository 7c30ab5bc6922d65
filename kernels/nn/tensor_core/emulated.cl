// The plain twin of ptx.cl: the same primitives on vectors of 32 lanes, following PTX's fragment layouts.

INLINE int warp_index(void) { return get_local_id(0); }

INLINE float half_of(uint pair, int which) { return as_float(which ? pair & 0xFFFF0000u : pair << 16); }

// sums[16][8] += left[16][16] * right[16][8], where lane 4n + t holds column n of `right`: its rows 2t and 2t + 1 in
// `low`, and those 8 further down in `high`.
PRIMITIVE void mma_16x8x16(Real* sums, Tile left, Word low, Word high) {
  float a[16][16], b[16][8], product[16][8];
  EACH_LANE for (int which = 0; which < 2; ++which) {
    const int group = lane >> 2, k = 2 * (lane & 3) + which;
    for (int j = 0; j < 4; ++j) a[group + 8 * (j & 1)][k + 8 * (j >> 1)] = half_of(OWN(left.at[j]), which);
    b[k][group] = half_of(OWN(low), which);
    b[k + 8][group] = half_of(OWN(high), which);
  }
  for (int row = 0; row < 16; ++row) {
    float8 total = 0.0f;
    for (int k = 0; k < 16; ++k) total += a[row][k] * vload8(0, b[k]);
    vstore8(total, 0, product[row]);
  }
  EACH_LANE for (int i = 0; i < 4; ++i) OWN(sums[i]) += product[(lane >> 2) + 8 * (i >> 1)][2 * (lane & 3) + (i & 1)];
}

// Lane 4r + t holds columns 2t and 2t + 1 of row r.
PRIMITIVE Word transpose_8x8(Word pairs) {
  Word result;
  EACH_LANE {
    const int column = lane >> 2, source = 8 * (lane & 3) + column / 2, shift = 16 * (column & 1);
    OWN(result) = ((pairs[source] >> shift) & 0xFFFFu) | ((pairs[source + 4] >> shift) << 16);
  }
  return result;
}

PRIMITIVE Tile load_matrices_from(local const uint4* rows, int first, Index row) {
  Tile tile;
  EACH(j, 4) EACH_LANE OWN(tile.at[j]) = ((local const uint*)(rows + first + row[8 * j + (lane >> 2)]))[lane & 3];
  return tile;
}

PRIMITIVE Tile load_transposed_matrices_from(local const uint4* rows, int first, Index row) {
  Tile tile = load_matrices_from(rows, first, row);
  EACH(j, 4) tile.at[j] = transpose_8x8(tile.at[j]);
  return tile;
}

PRIMITIVE Word repeat_row(Word pairs, int row) {
  Word result;
  EACH_LANE OWN(result) = pairs[4 * row + (lane & 3)];
  return result;
}

PRIMITIVE Real exchange(Real value, int mask) {
  Real result;
  EACH_LANE OWN(result) = value[lane ^ mask];
  return result;
}

INLINE Word round_positive_pair(Real low, Real high) {
  return round_pair(low < 0.0f ? (Real)0.0f : low, high < 0.0f ? (Real)0.0f : high);
}

INLINE Real larger(Real first, Real second) { return first > second ? first : second; }

#define APPROXIMATION(name, function) \
  PRIMITIVE Real name(Real value) {   \
    Real result;                      \
    result.lo = function(value.lo);   \
    result.hi = function(value.hi);   \
    return result;                    \
  }
APPROXIMATION(quick_exp2, exp2)
APPROXIMATION(quick_tanh, tanh)
APPROXIMATION(quick_rsqrt, rsqrt)
APPROXIMATION(quick_inverse, native_recip)

INLINE uint4 load_unchanging(global const uint4* address) { return *address; }
INLINE uint load_passing(global const uint* address) { return *address; }
INLINE void store_passing(global uint* address, uint word) { *address = word; }
INLINE void store_if(int wanted, global float* address, float value) {
  if (wanted) *address = value;
}
INLINE void prefetch_tiles(global const uint4* first, int count) {}
INLINE void await_lanes(void) {}

// The whole group waits, so its teams must have equal work.
#define await_team(team, warps) barrier(CLK_LOCAL_MEM_FENCE)

INLINE void copy_soon(local uint4* to, global const uint4* from) { *to = *from; }
PRIMITIVE void copy_tile_soon(local uint4* to, global const uint4* from, int tile) {
  EACH_LANE to[32 * tile + lane] = from[32 * tile + lane];
}
INLINE void close_batch(void) {}
#define await_all_batches_but(newest)
