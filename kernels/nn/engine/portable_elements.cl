// The portable style's ops that need no cooperation between work-items, and its layer norm.
#include "nn/engine/ops.cl"
#include "nn/engine/quads.cl"
#include "nn/engine/softmax.cl"
// activation.cl needs the quads.
#include "nn/engine/activation.cl"

#define ITEMS 256

// Output number `i` of an op that moves or sums values.
INLINE float moved_value(global const Op* op, global const float* first, global const float* second, int i) {
  const int channels = op->channels, size = op->steps * channels, width = op->width;
  float total = 0;
  switch (op->kind) {
    case OP_WINDOWS:
      return first[window_start(op, ((global const int*)second)[i / size]) * channels + i % size];
    case OP_ADD:
      return first[i] + second[op->period ? i % size : i];
    case OP_MULTIPLY:
      return first[i] * second[i];
    case OP_SLICE: {
      const int at = i % width + op->first;
      return at >= 0 && at < size ? first[i / width * size + at] : 0.0f;
    }
    case OP_JOIN: {
      const int step = i / width, column = i % width;
      return column < channels ? first[step / op->steps * channels + column]
                               : second[step * (width - channels) + column - channels];
    }
    case OP_JOIN_BACKWARD:
      for (int step = 0; step < op->steps; ++step)
        total += first[(i / channels * op->steps + step) * width + i % channels];
      return total;
    case OP_TRANSPOSE:
      return first[i % op->rows * channels + i / op->rows];
    default:  // OP_SUM_ROWS
      _Pragma("unroll 8") for (int row = 0; row < op->rows; ++row) total += first[row * channels + i];
      return total;
  }
}

// Whether moved_quad serves the op.
INLINE bool moves_quads(global const Op* op, global const float* first, global const float* second,
                        global const float* out) {
  const int size = op->steps * op->channels;
  const bool whole = op->kind == OP_SLICE ? (op->width | op->first) % 4 == 0 : op->kind == OP_ADD && !op->period;
  return whole && is_aligned(first, size) && is_aligned(second, 0) && is_aligned(out, 0);
}

// Outputs `i` to `i + 3`.
INLINE float4 moved_quad(global const Op* op, global const float* first, global const float* second, int i) {
  if (op->kind == OP_ADD) return load_quad(first + i, 4, true) + load_quad(second + i, 4, true);
  const int size = op->steps * op->channels, at = i % op->width + op->first;
  return at >= 0 && at < size ? load_quad(first + i / op->width * size + at, 4, true) : (float4)0.0f;
}

// Number `i` of the key_value matrix's gradient, and then of its bias's.
INLINE void heads_gradient(Task task, int i) {
  global const Op* op = task.op;
  const int width = op->width, inputs = op->channels / op->heads, input = i / (2 * width), column = i % width;
  const bool values = i % (2 * width) >= width;
  global const float* wide = (values ? IN(2) : IN(0)) + column / (width / op->heads) * inputs + min(input, inputs - 1);
  global const float* narrow = (values ? IN(3) : IN(1)) + column;
  const int rows = op->rows, channels = op->channels;
  float total = 0;
  _Pragma("unroll 16") for (int row = 0; row < rows; ++row) {
    const float by = wide[row * channels];
    total = fma(input < inputs ? by : values ? 1.0f : 0.0f, narrow[row * width], total);
  }
  *(input < inputs ? OUT(0) + i : OUT(1) + i % (2 * width)) = total;
}

// A group makes task_size of the job's results: single values, quads of activations, or softmax groups.
kernel __attribute__((reqd_work_group_size(ITEMS, 1, 1))) void elements(ENGINE_ARGUMENTS) {
  FIND_TASK(get_group_id(0), get_group_id(1));
  global const Op* op = task.op;
  global const float *first = IN(0), *second = IN(1);
  global float *out = OUT(0), *slopes = OUT(1);
  const int start = task.part * task.job->task_size;
  const int end = start + min(task.job->task_size, task.job->results - start);
  if (moves_quads(op, first, second, out)) {
    for (int i = start + 4 * get_local_id(0); i < end; i += 4 * ITEMS)
      store_quad(moved_quad(op, first, second, i), out + i, 4, true);
    return;
  }
  for (int i = start + get_local_id(0); i < end; i += ITEMS) {
    if (op->kind == OP_ACTIVATE) {
      const int count = op->rows * op->steps * op->channels - 4 * i;
      float4 slope;
      const float4 value = activate(op->activation, load_quad(first + 4 * i, count, is_aligned(first, 0)), &slope);
      store_quad(value, out + 4 * i, count, is_aligned(out, 0));
      if (slopes) store_quad(slope, slopes + 4 * i, count, true);
    } else if (op->kind == OP_HEADS_GRADIENT) {
      heads_gradient(task, i);
    } else if (op->kind == OP_SOFTMAX) {
      softmax_group(first + i * op->width, out + i * op->width, op->width, op->scale);
    } else if (op->kind == OP_SOFTMAX_BACKWARD) {
      softmax_group_backward(first + i * op->width, second + i * op->width, out + i * op->width, op->width, op->scale);
    } else {
      out[i] = moved_value(op, first, second, i);
    }
  }
}

// A norm's group has NORM_STEPS steps, each shared by SHARERS work-items.
#define SHARERS 8
#define NORM_STEPS (ITEMS / SHARERS)
#define EACH_QUAD for (int c = get_local_id(0) % SHARERS * 4; c < channels; c += 4 * SHARERS)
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
    const float4 value = (int4)(0, 1, 2, 3) < channels - c ? QUAD(x) - mean : (float4)0.0f;
    total = fma(value, value, total);
  }
  return (float2)(mean, rsqrt(sum_over_step(total, shared + ITEMS) / channels + epsilon));
}

// Work-items past the last step repeat it and store nothing.
kernel __attribute__((reqd_work_group_size(ITEMS, 1, 1))) void norms(ENGINE_ARGUMENTS) {
  local float shared[2 * ITEMS];
  FIND_TASK(get_group_id(0), get_group_id(1));
  const int channels = task.op->channels, steps = task.op->rows * task.op->steps;
  const int step = task.part * NORM_STEPS + get_local_id(0) / SHARERS, at = min(step, steps - 1) * channels;
  global const float *x = IN(0) + at, *gain = IN(1), *bias = IN(2);
  global float* y = OUT(0) + at;
  const bool aligned = is_aligned(x, channels) && is_aligned(y, channels);
  const float2 moments = step_moments(x, channels, aligned, task.op->epsilon, shared);
  EACH_QUAD {
    const float4 value = fma((QUAD(x) - moments.x) * moments.y, QUAD(gain), QUAD(bias));
    store_quad(value, y + c, step < steps ? channels - c : 0, aligned);
  }
}

kernel __attribute__((reqd_work_group_size(ITEMS, 1, 1))) void norms_backward(ENGINE_ARGUMENTS) {
  local float shared[4 * ITEMS];
  local float2 all_moments[NORM_STEPS];
  FIND_TASK(get_group_id(0), get_group_id(1));
  const int channels = task.op->channels, first = task.part * NORM_STEPS, item = get_local_id(0);
  const int steps = min(task.op->rows * task.op->steps - first, NORM_STEPS),
            at = min(item / SHARERS, steps - 1) * channels;
  global const float *xs = IN(0) + first * channels, *dys = IN(2) + first * channels, *gain = IN(1), *addend = IN(3);
  global const float *x = xs + at, *dy = dys + at;
  global float* dx = OUT(0) + first * channels + at;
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
    store_quad(value, dx + c, item / SHARERS < steps ? channels - c : 0, aligned);
  }

  for (int c = item; c < channels; c += ITEMS) {
    float gain_sum = 0, bias_sum = 0;
    _Pragma("unroll 8") for (int step = 0; step < steps; ++step) {
      const float slope = dys[step * channels + c];
      gain_sum = fma(slope, (xs[step * channels + c] - all_moments[step].x) * all_moments[step].y, gain_sum);
      bias_sum += slope;
    }
    OUT(1)[c] = gain_sum;
    OUT(2)[c] = bias_sum;
  }
}
