// The portable style moves floats four at a time.

#define INLINE static inline __attribute__((always_inline))
#define UNROLL _Pragma("unroll")
#define ROLLED _Pragma("nounroll")
#define MAD fma

#ifndef WHOLE_TILES
#define WHOLE_TILES 0
#endif

typedef float4 lanes;

// exp2 has a stated accuracy, which native_exp lacks, and is about as fast on a GPU.
INLINE float4 exp_lanes(float4 x) { return exp2((x > 80.0f ? (float4)80.0f : x) * M_LOG2E_F); }

// Whether every row of a matrix starts on a multiple of 16 bytes.
INLINE bool is_aligned(global const float* matrix, int stride) { return (((size_t)matrix & 15) | (stride & 3)) == 0; }

// The first `count` floats, then zeros. `count` may be any number. WHOLE_TILES promises that every quad is whole and
// aligned.
INLINE float4 load_quad(global const float* from, int count, bool aligned) {
  if (WHOLE_TILES || (aligned && count >= 4)) return *(global const float4*)from;
  return (float4)(count > 0 ? from[0] : 0.0f, count > 1 ? from[1] : 0.0f, count > 2 ? from[2] : 0.0f,
                  count > 3 ? from[3] : 0.0f);
}

INLINE void store_quad(float4 value, global float* to, int count, bool aligned) {
  if (WHOLE_TILES || (aligned && count >= 4)) {
    *(global float4*)to = value;
    return;
  }
  if (count > 0) to[0] = value.x;
  if (count > 1) to[1] = value.y;
  if (count > 2) to[2] = value.z;
  if (count > 3) to[3] = value.w;
}

INLINE float sum_quad(float4 value) { return (value.x + value.y) + (value.z + value.w); }
