// Explicit vectors for the cpu style: `lanes` has the device's width, and float8 serves where 8 is the natural size.

#define INLINE static inline __attribute__((always_inline))
// Without the width, LLVM splits a float16 in two in any function that has none among its arguments.
#define OUTLINE static __attribute__((noinline, min_vector_width(32 * VECTOR_WIDTH)))
#define UNROLL _Pragma("unroll")
#define ROLLED _Pragma("clang loop unroll(disable) vectorize(disable)")
#define MAD(a, b, c) ((a) * (b) + (c))

#define LANES VECTOR_WIDTH
#if LANES == 16
typedef float16 lanes;
#define as_lanes as_float16
#define as_int_lanes as_int16
#define LANE_NUMBERS (lanes)(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15)
#else
typedef float8 lanes;
#define as_lanes as_float8
#define as_int_lanes as_int8
#define LANE_NUMBERS (lanes)(0, 1, 2, 3, 4, 5, 6, 7)
#endif

// load_NAME and store_NAME need no alignment. The _part forms touch only `count` floats, and load zeros after them.
// exp_NAME is within 1e-6 of exp up to 50, and 0 below -50, which keeps slow subnormal numbers out of later products.
#define DEFINE_VECTOR(name, type, width, as_type, as_ints)                                            \
  typedef type __attribute__((aligned(4))) unaligned_##name;                                          \
  INLINE type load_##name(global const float* from) { return *(global const unaligned_##name*)from; } \
  INLINE void store_##name(type value, global float* to) { *(global unaligned_##name*)to = value; }   \
  OUTLINE type load_few_##name(global const float* from, int count) {                                 \
    type value = 0.0f;                                                                                \
    UNROLL for (int i = 0; i < width - 1; ++i) {                                                      \
      if (i < count) ((float*)&value)[i] = from[i];                                                   \
    }                                                                                                 \
    return value;                                                                                     \
  }                                                                                                   \
  OUTLINE void store_few_##name(type value, global float* to, int count) {                            \
    UNROLL for (int i = 0; i < width - 1; ++i) {                                                      \
      if (i < count) to[i] = ((float*)&value)[i];                                                     \
    }                                                                                                 \
  }                                                                                                   \
  INLINE type load_part_##name(global const float* from, int count) {                                 \
    if (__builtin_expect(count >= width, 1)) return load_##name(from);                                \
    return load_few_##name(from, count);                                                              \
  }                                                                                                   \
  INLINE void store_part_##name(type value, global float* to, int count) {                            \
    if (__builtin_expect(count >= width, 1)) {                                                        \
      store_##name(value, to);                                                                        \
    } else {                                                                                          \
      store_few_##name(value, to, count);                                                             \
    }                                                                                                 \
  }                                                                                                   \
  INLINE type exp_##name(type x) {                                                                    \
    const float rounder = 12582912.0f + 127; /* leaves the biased exponent in the low bits */         \
    x = x > 50.0f ? (type)50.0f : x;                                                                  \
    const type whole = x * M_LOG2E_F + rounder;                                                       \
    const type rest = x * M_LOG2E_F + (rounder - whole);                                              \
    type power = rest * 1.32647e-3f + 9.67151e-3f;                                                    \
    power = power * rest + 5.550734e-2f;                                                              \
    power = power * rest + 0.24022242f;                                                               \
    power = power * rest + 0.69314698f;                                                               \
    power = power * rest + 1.0f;                                                                      \
    return x < -50.0f ? (type)0.0f : power * as_type(as_ints(whole) << 23);                           \
  }

DEFINE_VECTOR(lanes, lanes, LANES, as_lanes, as_int_lanes)
DEFINE_VECTOR(eight, float8, 8, as_float8, as_int8)

INLINE int least(int a, int b) { return a < b ? a : b; }

INLINE float sum_lanes(lanes value) {
#if LANES == 16
  const float8 eight = value.lo + value.hi;
#else
  const float8 eight = value;
#endif
  const float4 four = eight.lo + eight.hi;
  const float2 two = four.lo + four.hi;
  return two.x + two.y;
}

INLINE void transpose_eight(float8* block) {
  float8 pairs[8], quads[8];
  UNROLL for (int i = 0; i < 8; i += 2) {
    pairs[i] = __builtin_shufflevector(block[i], block[i + 1], 0, 8, 1, 9, 4, 12, 5, 13);
    pairs[i + 1] = __builtin_shufflevector(block[i], block[i + 1], 2, 10, 3, 11, 6, 14, 7, 15);
  }
  UNROLL for (int i = 0; i < 8; i += 2) {
    const int first = (i & 4) + (i & 2) / 2;
    quads[i] = __builtin_shufflevector(pairs[first], pairs[first + 2], 0, 1, 8, 9, 4, 5, 12, 13);
    quads[i + 1] = __builtin_shufflevector(pairs[first], pairs[first + 2], 2, 3, 10, 11, 6, 7, 14, 15);
  }
  UNROLL for (int i = 0; i < 4; ++i) {
    block[i] = (float8)(quads[i].lo, quads[i + 4].lo);
    block[i + 4] = (float8)(quads[i].hi, quads[i + 4].hi);
  }
}

// The corner of a matrix that has `rows` and `columns` left, as an 8 x 8 block padded with zeros.
INLINE void load_block(float8* block, global const float* from, long stride, int rows, int columns) {
  if (rows >= 8 && columns >= 8) {
    UNROLL for (int i = 0; i < 8; ++i) block[i] = load_eight(from + i * stride);
  } else {
    UNROLL for (int i = 0; i < 8; ++i) block[i] = i < rows ? load_part_eight(from + i * stride, columns) : (float8)0.0f;
  }
}

INLINE void store_block(const float8* block, global float* to, long stride, int rows, int columns) {
  if (rows >= 8 && columns >= 8) {
    UNROLL for (int i = 0; i < 8; ++i) store_eight(block[i], to + i * stride);
  } else {
    UNROLL for (int i = 0; i < 8; ++i) {
      if (i < rows) store_part_eight(block[i], to + i * stride, columns);
    }
  }
}

// to[column][row] = from[row][column]
OUTLINE void transpose(global const float* from, long from_stride, global float* to, long to_stride, int rows,
                       int columns) {
  ROLLED for (int row = 0; row < rows; row += 8) {
    ROLLED for (int column = 0; column < columns; column += 8) {
      float8 block[8];
      load_block(block, from + row * from_stride + column, from_stride, rows - row, columns - column);
      transpose_eight(block);
      store_block(block, to + column * to_stride + row, to_stride, columns - column, rows - row);
    }
  }
}
