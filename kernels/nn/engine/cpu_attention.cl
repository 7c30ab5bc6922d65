// Attention in the cpu style. Each lane of a float8 is one query, so the softmax needs no sum across lanes.
#include "nn/engine/cpu_vectors.cl"

// One head of one row, and up to 8 of its queries.
typedef struct {
  global const float* keys;  // the values lie `channels` further on
  long channels;             // of all heads: the stride of queries, and half that of keys
  int size;                  // of a key
  int queries;               // left from this block on
  int visible;               // keys that any of these queries may see
  int diagonal;              // the last key that the first query may see
  float scale;
} QueryBlock;

// sums[r] = sum over k of a[r * a_row + k * a_step] * b[k]. Rows from `rows` on repeat the last one.
INLINE void mix_eight(float8* sums, global const float* a, long a_row, long a_step, int rows, global const float8* b,
                      int depth) {
  long offsets[8];
  UNROLL for (int r = 0; r < 8; ++r) {
    offsets[r] = least(r, rows - 1) * a_row;
    sums[r] = 0.0f;
  }
  ROLLED for (int k = 0; k < depth; ++k, a += a_step) {
    UNROLL for (int r = 0; r < 8; ++r) sums[r] = (float8)a[offsets[r]] * b[k] + sums[r];
  }
}

// dots[key] = the dot products of `matrix`'s row `key` with the block's rows of `rows`, times `scale`.
OUTLINE void dot_with_keys(const QueryBlock* block, global const float* rows, global const float* matrix, float scale,
                           global float8* turned, global float8* dots) {
  float8 part[8];
  ROLLED for (int d = 0; d < block->size; d += 8) {
    load_block(part, rows + d, block->channels, block->queries, block->size - d);
    transpose_eight(part);
    UNROLL for (int r = 0; r < 8; ++r) turned[d + r] = part[r] * scale;
  }
  const long stride = 2 * block->channels;
  ROLLED for (int key = 0; key < block->visible; key += 8) {
    mix_eight(part, matrix + key * stride, stride, 1, block->visible - key, turned, block->size);
    UNROLL for (int r = 0; r < 8; ++r) dots[key + r] = part[r];
  }
}

// The block's rows of `out` = factor * the sum over keys of shares[key] * `matrix`'s row `key`.
OUTLINE void mix_keys(const QueryBlock* block, global const float8* shares, float8 factor, global const float* matrix,
                      global float* out) {
  ROLLED for (int d = 0; d < block->size; d += 8) {
    float8 part[8];
    mix_eight(part, matrix + d, 1, 2 * block->channels, block->size - d, shares, block->visible);
    UNROLL for (int r = 0; r < 8; ++r) part[r] *= factor;
    transpose_eight(part);
    store_block(part, out + d, block->channels, block->queries, block->size - d);
  }
}

// Adds to `matrix`'s row `key` the sum over queries of shares[key] * the block's rows of `rows`.
OUTLINE void spread_to_keys(const QueryBlock* block, global const float8* shares, global const float* rows,
                            global float* matrix) {
  ROLLED for (int d = 0; d < block->size; d += 8) {
    const int count = block->size - d;
    float8 part[8];
    load_block(part, rows + d, block->channels, block->queries, count);
    ROLLED for (int key = 0; key < block->visible; ++key) {
      global const float* share = (global const float*)(shares + key);
      global float* to = matrix + key * 2 * block->channels + d;
      float8 even = load_part_eight(to, count), odd = part[1] * share[1];
      UNROLL for (int r = 0; r < 8; r += 2) even = part[r] * share[r] + even;
      UNROLL for (int r = 3; r < 8; r += 2) odd = part[r] * share[r] + odd;
      store_part_eight(even + odd, to, count);
    }
  }
}

// Leaves the softmax's numerators in `shares` and returns 1 / their sum.
OUTLINE float8 attend(const QueryBlock* block, global const float* queries, global float8* turned,
                      global float8* shares) {
  dot_with_keys(block, queries, block->keys, block->scale, turned, shares);
  const int visible = block->visible;
  ROLLED for (int key = block->diagonal + 1; key < visible; ++key) {
    shares[key] = (int8)(0, 1, 2, 3, 4, 5, 6, 7) < key - block->diagonal ? (float8)(-1e30f) : shares[key];
  }
  float8 largest = shares[0], total = 0.0f;
  _Pragma("unroll 4") for (int key = 1; key < visible; ++key) largest = shares[key] > largest ? shares[key] : largest;
  _Pragma("unroll 4") for (int key = 0; key < visible; ++key) total += shares[key] = exp_eight(shares[key] - largest);
  return 1.0f / total;
}

// One row. With `out_gradient` it gives the queries' gradient in `out` and adds to `key_gradients`; without, it is the
// forward pass. `scratch` has room for 8 * (size + 2 * key_steps) floats, each rounded up to 8.
OUTLINE void attention(global const Op* op, global const float* queries, global const float* keys, global float* out,
                       global const float* out_gradient, global float* key_gradients, global float* scratch) {
  const int size = op->channels / op->heads, key_steps = op->source_steps;
  const long channels = op->channels;
  global float8* turned = (global float8*)scratch;
  global float8 *shares = turned + (size + 7) / 8 * 8, *slopes = shares + (key_steps + 7) / 8 * 8;
  ROLLED for (int column = 0; column < channels; column += size) {
    ROLLED for (int first = 0; first < op->steps; first += 8) {
      const int diagonal = op->causal ? key_steps - op->steps + first : key_steps - 1;
      const QueryBlock block = {keys + column, channels, size, op->steps - first, least(key_steps, diagonal + 8),
                                diagonal,      op->scale};
      const long at = first * channels + column;
      const float8 normaliser = attend(&block, queries + at, turned, shares);
      if (!out_gradient) {
        mix_keys(&block, shares, normaliser, block.keys + channels, out + at);
        continue;
      }
      dot_with_keys(&block, out_gradient + at, block.keys + channels, block.scale, turned, slopes);
      float8 expected = 0.0f;
      ROLLED for (int key = 0; key < block.visible; ++key) expected += (shares[key] *= normaliser) * slopes[key];
      ROLLED for (int key = 0; key < block.visible; ++key) slopes[key] = shares[key] * (slopes[key] - expected);
      mix_keys(&block, slopes, (float8)1.0f, block.keys, out + at);
      spread_to_keys(&block, slopes, queries + at, key_gradients + column);
      spread_to_keys(&block, shares, out_gradient + at, key_gradients + channels + column);
    }
  }
}
