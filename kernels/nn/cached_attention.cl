// Causal attention of a few new steps to a cache [agents][rows][capacity][2][key_heads][KEY_SIZE] of keys and values.
// `position` is the number of the first new step. A work-item takes one head of one step.
#include "nn/lines.cl"

#define CACHE global float *cache, global const int *position, int rows, int steps, int capacity, int key_heads
#define VECTORS (KEY_SIZE / LANES)
#define EACH_VECTOR for (int d = 0; d < VECTORS; ++d)
#define STEP_SIZE (2 * key_heads * KEY_SIZE)
#define CACHE_OF(row) (cache + (get_global_id(1) * rows + (row)) * capacity * STEP_SIZE)

kernel void store_keys(TENSOR(keys), CACHE) {
  const int item = get_global_id(0), line = item / (2 * key_heads), step = *position + line % steps;
  if (line >= rows * steps || step >= capacity) return;
  global float* to = CACHE_OF(line / steps) + step * STEP_SIZE + item % (2 * key_heads) * KEY_SIZE;
  EACH_VECTOR store_lanes(load_lanes(THIS_AGENT(keys) + item * KEY_SIZE + d * LANES), to + d * LANES);
}

kernel void attend_to_cache(TENSOR(queries), TENSOR(mixed), int heads, float scale, CACHE) {
  const int item = get_global_id(0), line = item / heads;
  if (line >= rows * steps) return;
  const int visible = min(*position + line % steps + 1, capacity);
  global const float* key = CACHE_OF(line / steps) + item % heads / (heads / key_heads) * KEY_SIZE;
  Lanes query[VECTORS], sums[VECTORS];
  EACH_VECTOR {
    query[d] = load_lanes(THIS_AGENT(queries) + item * KEY_SIZE + d * LANES) * scale;
    sums[d] = 0.0f;
  }
  float largest = -MAXFLOAT, total = 0.0f;
  for (int step = 0; step < visible; ++step, key += STEP_SIZE) {
    Lanes products = 0.0f;
    EACH_VECTOR products += query[d] * load_lanes(key + d * LANES);
    const float score = lanes_total(products), next = fmax(largest, score);
    const float shrink = exp(fmax(largest - next, -100.0f)), share = exp(score - next);
    largest = next;
    total = total * shrink + share;
    EACH_VECTOR sums[d] = sums[d] * shrink + share * load_lanes(key + STEP_SIZE / 2 + d * LANES);
  }
  EACH_VECTOR store_lanes(sums[d] / total, THIS_AGENT(mixed) + item * KEY_SIZE + d * LANES);
}
