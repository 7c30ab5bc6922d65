// Attention in the portable style, for keys of KEY_SIZE floats. A work-item keeps one query, or one key and value, in
// registers, and its neighbours read the same others at the same time. No matrix of scores is ever stored.
#include "nn/engine/ops.cl"
#include "nn/engine/quads.cl"

#define ITEMS 128
#define QUADS ((KEY_SIZE + 3) / 4)
#if KEY_SIZE <= 64
#define EACH_QUAD UNROLL for (int d = 0; d < QUADS; ++d)
#else
#define EACH_QUAD for (int d = 0; d < QUADS; ++d)
#endif
#define QUAD(from) load_quad((from) + 4 * d, KEY_SIZE - 4 * d, KEY_SIZE % 4 == 0)
#define PUT_QUAD(to, value) store_quad(value, (to) + 4 * d, KEY_SIZE - 4 * d, KEY_SIZE % 4 == 0)

INLINE float dot_key(const float4* own, global const float* other) {
  float4 total = 0.0f;
  EACH_QUAD total = fma(own[d], QUAD(other), total);
  return sum_quad(total);
}

INLINE void add_scaled(float4* sums, float scale, global const float* other) {
  EACH_QUAD sums[d] = fma((float4)scale, QUAD(other), sums[d]);
}

// Work-item `index` among [rows][heads][count].
typedef struct {
  int row, head, step;
} Place;

#define PLACE(op, index, count) \
  { (index) / (count) / (op)->heads, (index) / (count) % (op)->heads, (index) % (count) }

INLINE int query_at(global const Op* op, Place place, int step) {
  return (place.row * op->steps + step) * op->channels + place.head * KEY_SIZE;
}

INLINE int key_at(global const Op* op, Place place, int step) {
  return (place.row * op->source_steps + step) * 2 * op->channels + place.head * KEY_SIZE;
}

INLINE int visible_keys(global const Op* op, int query) {
  return op->causal ? op->source_steps - op->steps + query + 1 : op->source_steps;
}

// Takes the keys four at a time, so that their loads overlap and the sums are rescaled less often.
kernel __attribute__((reqd_work_group_size(ITEMS, 1, 1))) void attention(ENGINE_ARGUMENTS) {
  FIND_TASK(get_group_id(0), get_group_id(1));
  global const Op* op = task.op;
  const int index = task.part * ITEMS + get_local_id(0), channels = op->channels;
  const Place place = PLACE(op, index, op->steps);
  if (place.row >= op->rows) return;
  const int at = query_at(op, place, place.step), visible = visible_keys(op, place.step);
  global const float *queries = IN(0), *keys = IN(1) + key_at(op, place, 0);
  float4 query[QUADS], mixed[QUADS];
  EACH_QUAD {
    query[d] = QUAD(queries + at) * op->scale;
    mixed[d] = 0.0f;
  }
  float largest = -MAXFLOAT, total = 0;
  for (int first = 0; first < visible; first += 4) {
    global const float* key[4];
    float scores[4], next = largest;
    UNROLL for (int i = 0; i < 4; ++i) {
      key[i] = keys + min(first + i, visible - 1) * 2 * channels;
      scores[i] = dot_key(query, key[i]);
      next = fmax(next, scores[i]);
    }
    const float shrink = exp(fmax(largest - next, -100.0f));
    largest = next;
    total *= shrink;
    EACH_QUAD mixed[d] *= shrink;
    UNROLL for (int i = 0; i < 4; ++i) {
      const float share = first + i < visible ? exp(scores[i] - largest) : 0.0f;
      total += share;
      add_scaled(mixed, share, key[i] + channels);
    }
  }
  global float *out = OUT(0) + at, *log_totals = OUT(1);
  EACH_QUAD PUT_QUAD(out, mixed[d] * (1 / total));
  if (log_totals) log_totals[index] = largest + log(total);
}

INLINE void query_gradient(Task task, int index) {
  global const Op* op = task.op;
  const Place place = PLACE(op, index, op->steps);
  if (place.row >= op->rows) return;
  const int at = query_at(op, place, place.step), visible = visible_keys(op, place.step), channels = op->channels;
  global const float *queries = IN(0), *key = IN(1) + key_at(op, place, 0), *out_gradients = IN(2);
  float4 query[QUADS], out_gradient[QUADS], sums[QUADS];
  EACH_QUAD {
    query[d] = QUAD(queries + at) * op->scale;
    out_gradient[d] = QUAD(out_gradients + at) * op->scale;
    sums[d] = 0.0f;
  }
  const float expected = dot_key(out_gradient, IN(3) + at), log_total = IN(4)[index];
  _Pragma("unroll 2") for (int step = 0; step < visible; ++step, key += 2 * channels) {
    const float share = exp(dot_key(query, key) - log_total);
    add_scaled(sums, share * (dot_key(out_gradient, key + channels) - expected), key);
  }
  global float* out = OUT(0) + at;
  EACH_QUAD PUT_QUAD(out, sums[d]);
}

// Goes from the last query down, so that neighbours with different first queries still read the same one.
INLINE void key_gradient(Task task, int index) {
  global const Op* op = task.op;
  const Place place = PLACE(op, index, op->source_steps);
  if (place.row >= op->rows) return;
  const int at = key_at(op, place, place.step), channels = op->channels, origin = query_at(op, place, 0);
  const int first = op->causal ? max(place.step - (op->source_steps - op->steps), 0) : 0;
  const float scale = op->scale;
  global const float *queries = IN(0) + origin, *keys = IN(1), *out_gradients = IN(2) + origin, *outs = IN(3) + origin;
  global const float* log_totals = IN(4) + index / op->source_steps * op->steps;
  float4 key[QUADS], value[QUADS], key_sums[QUADS], value_sums[QUADS];
  EACH_QUAD {
    key[d] = QUAD(keys + at) * scale;
    value[d] = QUAD(keys + at + channels);
    key_sums[d] = value_sums[d] = 0.0f;
  }
  for (int step = op->steps - 1; step >= first; --step) {
    global const float *query = queries + step * channels, *out_gradient = out_gradients + step * channels;
    const float share = exp(dot_key(key, query) - log_totals[step]);
    float4 surprise = 0.0f;
    EACH_QUAD surprise = fma(value[d] - QUAD(outs + step * channels), QUAD(out_gradient), surprise);
    add_scaled(key_sums, share * sum_quad(surprise) * scale, query);
    add_scaled(value_sums, share, out_gradient);
  }
  global float* out = OUT(1) + at;
  EACH_QUAD {
    PUT_QUAD(out, key_sums[d]);
    PUT_QUAD(out + channels, value_sums[d]);
  }
}

// The job's first task_size groups take the keys, and the rest the queries.
kernel __attribute__((reqd_work_group_size(ITEMS, 1, 1))) void attention_backward(ENGINE_ARGUMENTS) {
  FIND_TASK(get_group_id(0), get_group_id(1));
  const int key_groups = task.job->task_size;
  if (task.part < key_groups) {
    key_gradient(task, task.part * ITEMS + get_local_id(0));
  } else {
    query_gradient(task, (task.part - key_groups) * ITEMS + get_local_id(0));
  }
}
