// Attention in the cpu style. Each lane of a vector is one query, so the softmax needs no sum across lanes.
#include "nn/engine/cpu_vectors.cl"

// One head of one row, and up to LANES of its queries.
typedef struct {
  global const float* keys;  // the values lie `channels` further on
  long channels;             // of all heads: the stride of queries, and half that of keys
  int size;                  // of a key
  int queries;               // at most LANES
  int visible;               // keys that any of these queries may see
  int diagonal;              // the last key that the first query may see
  float scale;
} QueryBlock;

// sums[r] = sum over k of a[r * a_row + k * a_step] * b[k]. Rows from `rows` on repeat the last one.
INLINE void mix_eight(lanes* sums, global const float* a, long a_row, long a_step, int rows, global const lanes* b,
                      int depth) {
  long offsets[8];
  UNROLL for (int r = 0; r < 8; ++r) {
    offsets[r] = least(r, rows - 1) * a_row;
    sums[r] = 0.0f;
  }
  ROLLED for (int k = 0; k < depth; ++k, a += a_step) {
    UNROLL for (int r = 0; r < 8; ++r) sums[r] = (lanes)a[offsets[r]] * b[k] + sums[r];
  }
}

// dots[key] = the dot products of `matrix`'s row `key` with the block's rows of `rows`, times the block's scale.
OUTLINE void dot_with_keys(const QueryBlock* block, global const float* rows, global const float* matrix,
                           global lanes* turned, global lanes* dots) {
  ROLLED for (int d = 0; d < block->size; d += 8) {
    ROLLED for (int query = 0; query < LANES; query += 8) {
      float8 part[8];
      load_block(part, rows + query * block->channels + d, block->channels, block->queries - query, block->size - d);
      transpose_eight(part);
      UNROLL for (int r = 0; r < 8; ++r) store_eight(part[r] * block->scale, (global float*)(turned + d + r) + query);
    }
  }
  const long stride = 2 * block->channels;
  ROLLED for (int key = 0; key < block->visible; key += 8) {
    lanes part[8];
    mix_eight(part, matrix + key * stride, stride, 1, block->visible - key, turned, block->size);
    UNROLL for (int r = 0; r < 8; ++r) dots[key + r] = part[r];
  }
}

// The block's rows of `out` = factor * the sum over keys of shares[key] * `matrix`'s row `key`.
OUTLINE void mix_keys(const QueryBlock* block, global const lanes* shares, lanes factor, global const float* matrix,
                      global lanes* turned, global float* out) {
  ROLLED for (int d = 0; d < block->size; d += 8) {
    lanes part[8];
    mix_eight(part, matrix + d, 1, 2 * block->channels, block->size - d, shares, block->visible);
    UNROLL for (int r = 0; r < 8; ++r) turned[d + r] = part[r] * factor;
  }
  transpose((global const float*)turned, LANES, out, block->channels, block->size, block->queries);
}

// Adds to `matrix`'s row `key` the sum over queries of shares[key] * the block's rows of `rows`.
OUTLINE void spread_to_keys(const QueryBlock* block, global const lanes* shares, global const float* rows,
                            global float* matrix) {
  ROLLED for (int query = 0; query < block->queries; query += 8) {
    const int visible = least(block->visible, block->diagonal + query + 8);
    ROLLED for (int d = 0; d < block->size; d += 8) {
      const int count = block->size - d;
      float8 part[8];
      load_block(part, rows + query * block->channels + d, block->channels, block->queries - query, count);
      ROLLED for (int key = 0; key < visible; ++key) {
        global const float* share = (global const float*)(shares + key) + query;
        global float* to = matrix + key * 2 * block->channels + d;
        float8 even = load_part_eight(to, count), odd = part[1] * share[1];
        UNROLL for (int r = 0; r < 8; r += 2) even = part[r] * share[r] + even;
        UNROLL for (int r = 3; r < 8; r += 2) odd = part[r] * share[r] + odd;
        store_part_eight(even + odd, to, count);
      }
    }
  }
}

// Leaves the softmax's numerators in `shares` and returns 1 / their sum.
OUTLINE lanes attend(const QueryBlock* block, global const float* queries, global lanes* turned, global lanes* shares) {
  dot_with_keys(block, queries, block->keys, turned, shares);
  const int visible = block->visible;
  ROLLED for (int key = block->diagonal + 1; key < visible; ++key) {
    shares[key] = LANE_NUMBERS < (float)(key - block->diagonal) ? (lanes)(-1e30f) : shares[key];
  }
  lanes largest = shares[0], total = 0.0f;
  _Pragma("unroll 4") for (int key = 1; key < visible; ++key) largest = shares[key] > largest ? shares[key] : largest;
  _Pragma("unroll 4") for (int key = 0; key < visible; ++key) total += shares[key] = exp_lanes(shares[key] - largest);
  return 1.0f / total;
}

// One row. With `out_gradient` it gives the queries' gradient in `out` and adds to `key_gradients`; without, it is the
// forward pass. `scratch` has room for size + 2 * key_steps vectors, each rounded up to 8.
OUTLINE void attention(global const Op* op, global const float* queries, global const float* keys, global float* out,
                       global const float* out_gradient, global float* key_gradients, global float* scratch) {
  const int size = op->channels / op->heads, key_steps = op->source_steps;
  const long channels = op->channels;
  global lanes* turned = (global lanes*)scratch;
  global lanes *shares = turned + (size + 7) / 8 * 8, *slopes = shares + (key_steps + 7) / 8 * 8;
  ROLLED for (int column = 0; column < channels; column += size) {
    ROLLED for (int first = 0; first < op->steps; first += LANES) {
      const int diagonal = op->causal ? key_steps - op->steps + first : key_steps - 1;
      const QueryBlock block = {
          keys + column, channels, size, least(op->steps - first, LANES), least(key_steps, diagonal + LANES),
          diagonal,      op->scale};
      const long at = first * channels + column;
      const lanes normaliser = attend(&block, queries + at, turned, shares);
      if (!out_gradient) {
        mix_keys(&block, shares, normaliser, block.keys + channels, turned, out + at);
        continue;
      }
      dot_with_keys(&block, out_gradient + at, block.keys + channels, turned, slopes);
      lanes expected = 0.0f;
      ROLLED for (int key = 0; key < block.visible; ++key) expected += (shares[key] *= normaliser) * slopes[key];
      ROLLED for (int key = 0; key < block.visible; ++key) slopes[key] = shares[key] * (slopes[key] - expected);
      mix_keys(&block, slopes, (lanes)1.0f, block.keys, turned, out + at);
      spread_to_keys(&block, slopes, queries + at, key_gradients + column);
      spread_to_keys(&block, shares, out_gradient + at, key_gradients + channels + column);
    }
  }
}
