// The layer norm in the portable style. With WHOLE_TILES, its loads need no branches and start together.
#include "nn/engine/portable_operands.cl"

#define ITEMS 256

// A norm's group has NORM_STEPS steps, each shared by SHARERS work-items.
#define SHARERS 4
#define NORM_STEPS (ITEMS / SHARERS)
#if WHOLE_TILES
#define UNROLL_IF_WHOLE _Pragma("unroll 4")
#else
#define UNROLL_IF_WHOLE ROLLED
#endif
#define EACH_QUAD UNROLL_IF_WHOLE for (int c = get_local_id(0) % SHARERS * 4; c < channels; c += 4 * SHARERS)
#define QUAD(from) load_quad((from) + c, channels - c, aligned)

// The sum of `value` over the step's work-items. Each call needs its own `shared`.
INLINE float sum_over_step(float4 value, local float* shared) {
  shared[get_local_id(0)] = sum_quad(value);
  barrier(CLK_LOCAL_MEM_FENCE);
  float total = 0;
  UNROLL for (int i = 0; i < SHARERS; ++i) total += shared[get_local_id(0) / SHARERS * SHARERS + i];
  return total;
}

// The step's mean and 1 / deviation.
INLINE float2 step_moments(global const float* x, int channels, bool aligned, float epsilon, local float* shared) {
  float4 total = 0.0f;
  EACH_QUAD total += QUAD(x);
  const float mean = sum_over_step(total, shared) / channels;
  total = 0.0f;
  EACH_QUAD {
    const float4 value = (int4)(0, 1, 2, 3) < (WHOLE_TILES ? 4 : channels - c) ? QUAD(x) - mean : (float4)0.0f;
    total = fma(value, value, total);
  }
  return (float2)(mean, rsqrt(sum_over_step(total, shared + ITEMS) / channels + epsilon));
}

// Work-items past the last step repeat it and store nothing.
kernel __attribute__((reqd_work_group_size(ITEMS, 1, 1))) void norms(ENGINE_ARGUMENTS) {
  local float shared[2 * ITEMS];
  local Operands operands[1];
  FIND_TASK(get_group_id(0), get_group_id(1));
  share_operands(operands, &task, 1);
  const int channels = task.op->channels, steps = task.op->rows * task.op->steps;
  const int step = task.part * NORM_STEPS + get_local_id(0) / SHARERS, at = min(step, steps - 1) * channels;
  global const float *x = operands->in[0] + at, *gain = operands->in[1], *bias = operands->in[2];
  global float* restrict y = operands->out[0] + at;
  const bool aligned = is_aligned(x, channels) && is_aligned(y, channels);
  const float2 moments = step_moments(x, channels, aligned, task.op->epsilon, shared);
  if (step >= steps) return;
  EACH_QUAD store_quad(fma((QUAD(x) - moments.x) * moments.y, QUAD(gain), QUAD(bias)), y + c, channels - c, aligned);
}

kernel __attribute__((reqd_work_group_size(ITEMS, 1, 1))) void norms_backward(ENGINE_ARGUMENTS) {
  local float shared[4 * ITEMS];
  local float2 all_moments[NORM_STEPS];
  local Operands operands[1];
  FIND_TASK(get_group_id(0), get_group_id(1));
  share_operands(operands, &task, 1);
  const int channels = task.op->channels, first = task.part * NORM_STEPS, item = get_local_id(0);
  const int steps = min(task.op->rows * task.op->steps - first, NORM_STEPS),
            at = min(item / SHARERS, steps - 1) * channels;
  global const float *xs = operands->in[0] + first * channels, *dys = operands->in[2] + first * channels,
                     *gain = operands->in[1], *addend = operands->in[3];
  global const float *x = xs + at, *dy = dys + at;
  global float* dx = operands->out[0] + first * channels + at;
  const bool aligned = is_aligned(x, channels) && is_aligned(dy, channels) && is_aligned(addend, channels);
  const float2 moments = step_moments(x, channels, aligned, task.op->epsilon, shared);
  if (item % SHARERS == 0) all_moments[item / SHARERS] = moments;

  float4 plain = 0.0f, weighted = 0.0f;
  EACH_QUAD {
    const float4 slope = QUAD(dy) * QUAD(gain);
    plain += slope;
    weighted = fma(slope, QUAD(x) - moments.x, weighted);
  }
  const float shift = sum_over_step(plain, shared + 2 * ITEMS) / channels;
  const float tilt = sum_over_step(weighted, shared + 3 * ITEMS) / channels * moments.y * moments.y;
  EACH_QUAD {
    float4 value = (QUAD(dy) * QUAD(gain) - shift - (QUAD(x) - moments.x) * tilt) * moments.y;
    if (addend) value += QUAD(addend + first * channels + at);
    if (item / SHARERS < steps) store_quad(value, dx + c, channels - c, aligned);
  }

  for (int c = item; c < channels; c += ITEMS) {
    float gain_sum = 0, bias_sum = 0;
    _Pragma("unroll 8") for (int step = 0; step < steps; ++step) {
      const float slope = dys[step * channels + c];
      gain_sum = fma(slope, (xs[step * channels + c] - all_moments[step].x) * all_moments[step].y, gain_sum);
      bias_sum += slope;
    }
    operands->out[1][c] = gain_sum;
    operands->out[2][c] = bias_sum;
  }
}
