// Attention in the portable style, for keys of KEY_SIZE floats. A team of 32 work-items takes 32 steps of one head.
// Each keeps one query, or one key and value, in registers, while the steps that it meets pass through local memory, a
// chunk at a time. No matrix of scores is ever stored. Scores and their logarithms are in base 2.
#include "nn/engine/portable_operands.cl"

#define TEAM 32
#define TEAMS 4

// 32 neighbouring work-items take the same 8 steps in each team, and so see about as many keys under a causal mask.
// Which of them have the late steps varies from group to group.
#define OWN_TEAM ((int)get_local_id(0) / 8 % TEAMS)
#define LANE ((int)(get_local_id(0) % 8 + (get_local_id(0) / TEAM + get_group_id(0)) % 4 * 8))

#define QUADS ((KEY_SIZE + 3) / 4)
#if KEY_SIZE <= 64
#define EACH_QUAD UNROLL for (int d = 0; d < QUADS; ++d)
#else
#define EACH_QUAD for (int d = 0; d < QUADS; ++d)
#endif
#define QUAD(from) load_quad((from) + 4 * d, KEY_SIZE - 4 * d, KEY_SIZE % 4 == 0)
#define PUT_QUAD(to, value) store_quad(value, (to) + 4 * d, KEY_SIZE - 4 * d, KEY_SIZE % 4 == 0)

// Keys too long for local memory are read where they lie.
#define STAGED (KEY_SIZE <= 128)
#define CHUNK (QUADS <= 4 || !STAGED ? 32 : 128 / QUADS / 4 * 4)
#define STAGE_QUADS (STAGED ? CHUNK * QUADS : 1)
#define TEAM_QUADS (2 * STAGE_QUADS + 2)  // padded, so that the teams read different banks

// Up to CHUNK steps of one head.
typedef struct {
  local float4* staged;
  global const float* first;
  int stride;
} Chunk;

// The team calls it together, between two barriers.
INLINE void stage(const Chunk* chunk, int count) {
  if (!STAGED) return;
  UNROLL for (int turn = 0; turn < (STAGE_QUADS + TEAM - 1) / TEAM; ++turn) {
    const int i = turn * TEAM + LANE, step = min(i / QUADS, count - 1), d = i % QUADS;
    if (i < STAGE_QUADS) chunk->staged[i] = QUAD(chunk->first + step * chunk->stride);
  }
}

INLINE float4 quad_of(const Chunk* chunk, int step, int d) {
  return STAGED ? chunk->staged[step * QUADS + d] : QUAD(chunk->first + step * chunk->stride);
}

INLINE float dot_step(const float4* own, const Chunk* chunk, int step) {
  float total = 0;
  EACH_QUAD {
    const float4 other = quad_of(chunk, step, d);
    total = fma(own[d].w, other.w, fma(own[d].z, other.z, fma(own[d].y, other.y, fma(own[d].x, other.x, total))));
  }
  return total;
}

INLINE void add_step(float4* sums, float scale, const Chunk* chunk, int step) {
  EACH_QUAD sums[d] = fma((float4)scale, quad_of(chunk, step, d), sums[d]);
}

// A work-item's place among [rows][heads][count]. Those past the end repeat the last one and are not `real`.
typedef struct {
  int row, head, step;
  bool real;
} Place;

INLINE void find_place(Place* place, global const Op* op, int group, int count) {
  const int heads = op->rows * op->heads, team = group * TEAMS + OWN_TEAM;
  const int head = team % heads, step = team / heads * TEAM + LANE;
  *place = (Place){head / op->heads, head % op->heads, min(step, count - 1), step < count};
}

INLINE int query_at(global const Op* op, const Place* place, int step) {
  return (place->row * op->steps + step) * op->channels + place->head * KEY_SIZE;
}

INLINE int key_at(global const Op* op, const Place* place, int step) {
  return (place->row * op->source_steps + step) * 2 * op->channels + place->head * KEY_SIZE;
}

INLINE int log_total_at(global const Op* op, const Place* place, int step) {
  return (place->row * op->heads + place->head) * op->steps + step;
}

INLINE int visible_keys(global const Op* op, const Place* place) {
  return !place->real ? 0 : op->causal ? op->source_steps - op->steps + place->step + 1 : op->source_steps;
}

// Declares `keys` and `values`, from step `first` on. The group reaches it together.
#define STAGE_KEYS(first)                                                              \
  const Chunk keys = {stages, all_keys + key_at(op, &place, first), 2 * op->channels}; \
  const Chunk values = {stages + STAGE_QUADS, keys.first + op->channels, keys.stride}; \
  barrier(CLK_LOCAL_MEM_FENCE);                                                        \
  stage(&keys, op->source_steps - (first));                                            \
  stage(&values, op->source_steps - (first));                                          \
  barrier(CLK_LOCAL_MEM_FENCE)

// Takes the keys four at a time, so that their products overlap and the sums are rescaled less often.
kernel __attribute__((reqd_work_group_size(TEAMS * TEAM, 1, 1))) void attention(ENGINE_ARGUMENTS) {
  local float4 all_stages[TEAMS][TEAM_QUADS];
  local float4* stages = all_stages[OWN_TEAM];
  local Operands operands[1];
  FIND_TASK(get_group_id(0), get_group_id(1));
  share_operands(operands, &task, 1);
  global const Op* op = task.op;
  Place place;
  find_place(&place, op, task.part, op->steps);
  const int at = query_at(op, &place, place.step), visible = visible_keys(op, &place);
  global const float *queries = operands->in[0], *all_keys = operands->in[1];
  float4 query[QUADS], mixed[QUADS];
  EACH_QUAD {
    query[d] = QUAD(queries + at);
    mixed[d] = 0.0f;
  }
  const float scale = op->scale * M_LOG2E_F;
  float largest = -MAXFLOAT, total = 0;
  for (int first = 0; first < op->source_steps; first += CHUNK) {
    STAGE_KEYS(first);
    const int count = min(visible - first, CHUNK);
    for (int key = 0; key < count; key += 4) {
      float scores[4], next = largest;
      UNROLL for (int i = 0; i < 4; ++i) {
        scores[i] = scale * dot_step(query, &keys, STAGED ? key + i : min(key + i, count - 1));
        if (key + i < count) next = fmax(next, scores[i]);
      }
      const float shrink = exp2(fmax(largest - next, -120.0f));
      largest = next;
      total *= shrink;
      EACH_QUAD mixed[d] *= shrink;
      UNROLL for (int i = 0; i < 4; ++i) {
        if (key + i >= count) continue;
        const float share = exp2(scores[i] - largest);
        total += share;
        add_step(mixed, share, &values, key + i);
      }
    }
  }
  if (!place.real) return;
  global float *out = operands->out[0] + at, *log_totals = operands->out[1];
  EACH_QUAD PUT_QUAD(out, mixed[d] * (1 / total));
  if (log_totals) log_totals[log_total_at(op, &place, place.step)] = largest + log2(total);
}

// The mean, by a query's shares, of its output's gradient times each value.
INLINE float expected_slope(global const float* out_gradient, global const float* out) {
  float4 total = 0.0f;
  EACH_QUAD total = fma(QUAD(out_gradient), QUAD(out), total);
  return sum_quad(total);
}

INLINE void query_gradient(global const Op* op, local const Operands* operands, int group, local float4* stages) {
  Place place;
  find_place(&place, op, group, op->steps);
  const int at = query_at(op, &place, place.step), visible = visible_keys(op, &place);
  global const float *queries = operands->in[0], *all_keys = operands->in[1], *out_gradients = operands->in[2],
                     *outs = operands->in[3];
  const float scale = op->scale;
  float expected = 0;
  float4 query[QUADS], out_gradient[QUADS], sums[QUADS];
  EACH_QUAD {
    query[d] = QUAD(queries + at);
    out_gradient[d] = QUAD(out_gradients + at);
    sums[d] = 0.0f;
  }
  for (int first = 0; first < op->source_steps; first += CHUNK) {
    STAGE_KEYS(first);
    // Intel's CPU compiler loses this value across the barriers if it is read before the loop.
    const float log_total = operands->in[4][log_total_at(op, &place, place.step)];
    if (first == 0) expected = expected_slope(out_gradients + at, outs + at);
    _Pragma("unroll 2") for (int key = 0; key < min(visible - first, CHUNK); ++key) {
      const float share = exp2(scale * M_LOG2E_F * dot_step(query, &keys, key) - log_total);
      add_step(sums, share * (dot_step(out_gradient, &values, key) - expected), &keys, key);
    }
  }
  global float* out = operands->out[0] + at;
  if (place.real) EACH_QUAD PUT_QUAD(out, sums[d] * scale);
}

// `figures` holds each staged query's log of its total and its expected slope.
INLINE void key_gradient(global const Op* op, local const Operands* operands, int group, local float4* stages,
                         local float2* figures) {
  Place place;
  find_place(&place, op, group, op->source_steps);
  const int at = key_at(op, &place, place.step), channels = op->channels, steps = op->steps;
  const int first_query = !place.real ? steps : op->causal ? place.step - (op->source_steps - steps) : 0;
  const float scale = op->scale;
  global const float *all_queries = operands->in[0], *keys = operands->in[1], *all_gradients = operands->in[2],
                     *outs = operands->in[3], *log_totals = operands->in[4];
  float4 key[QUADS], value[QUADS], key_sums[QUADS], value_sums[QUADS];
  EACH_QUAD {
    key[d] = QUAD(keys + at);
    value[d] = QUAD(keys + at + channels);
    key_sums[d] = value_sums[d] = 0.0f;
  }
  for (int first = 0; first < steps; first += CHUNK) {
    const int count = min(steps - first, CHUNK), start = query_at(op, &place, first);
    const Chunk queries = {stages, all_queries + start, channels};
    const Chunk gradients = {stages + STAGE_QUADS, all_gradients + start, channels};
    barrier(CLK_LOCAL_MEM_FENCE);
    stage(&queries, count);
    stage(&gradients, count);
    if (LANE < count) {
      figures[LANE] = (float2)(log_totals[log_total_at(op, &place, first + LANE)],
                               expected_slope(gradients.first + LANE * channels, outs + start + LANE * channels));
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    // From the last query down, so that neighbours with different first queries still read the same one.
    for (int query = count - 1; query >= max(first_query - first, 0); --query) {
      const float share = exp2(scale * M_LOG2E_F * dot_step(key, &queries, query) - figures[query].x);
      add_step(key_sums, share * (dot_step(value, &gradients, query) - figures[query].y), &queries, query);
      add_step(value_sums, share, &gradients, query);
    }
  }
  global float* out = operands->out[1] + at;
  if (place.real) EACH_QUAD {
      PUT_QUAD(out, key_sums[d] * scale);
      PUT_QUAD(out + channels, value_sums[d]);
    }
}

// The job's first task_size groups take the keys, and the rest the queries.
kernel __attribute__((reqd_work_group_size(TEAMS * TEAM, 1, 1))) void attention_backward(ENGINE_ARGUMENTS) {
  local float4 stages[TEAMS][TEAM_QUADS];
  local float2 figures[TEAMS][CHUNK + 1];
  local Operands operands[1];
  FIND_TASK(get_group_id(0), get_group_id(1));
  share_operands(operands, &task, 1);
  const int key_groups = task.job->task_size, team = OWN_TEAM;
  if (task.part < key_groups) {
    key_gradient(task.op, operands, task.part, stages[team], figures[team]);
  } else {
    query_gradient(task.op, operands, task.part - key_groups, stages[team]);
  }
}
