// Attention for the last step alone in the portable style; cpu_last_attention.cl has the algebra. A group takes one row
// through all of its job's ops.
#include "nn/engine/portable_operands.cl"

#define ITEMS 64
#define EACH_RESULT(i, count) ROLLED for (int i = get_local_id(0); i < (count); i += ITEMS)
#define await_row() barrier(CLK_GLOBAL_MEM_FENCE)

// The sum over k of weights[k] * values[k * stride].
INLINE float weighted_sum(global const float* weights, global const float* values, int stride, int count) {
  float total = 0;
  _Pragma("unroll 16") for (int k = 0; k < count; ++k) total = fma(weights[k], values[k * stride], total);
  return total;
}

// results[head] = the sum over k of weights[head][k] * rows[head * head_rows + k], four columns a work-item.
INLINE void mix_rows(global float* results, global const float* weights, global const float* rows, int heads,
                     int head_rows, int count, int width) {
  const int quads = (width + 3) / 4;
  const bool aligned = is_aligned(rows, width) && is_aligned(results, width);
  EACH_RESULT(i, heads * quads) {
    const int head = i / quads, c = i % quads * 4;
    global const float *own = weights + head * count, *from = rows + head * head_rows * width + c;
    float4 total = 0.0f;
    if (aligned) {
      _Pragma("unroll 8") for (int k = 0; k < count; ++k) total =
          fma((float4)own[k], *(global const float4*)(from + k * width), total);
    } else {
      ROLLED for (int k = 0; k < count; ++k) total =
          fma((float4)own[k], load_quad(from + k * width, width - c, false), total);
    }
    store_quad(total, results + head * width + c, width - c, aligned);
  }
}

INLINE void widen_heads(global const Op* op, global const float* x, global const float* transposed, global float* y) {
  const int size = op->channels / op->heads;
  mix_rows(y, x, transposed + op->first * op->width, op->heads, size, size, op->width);
}

INLINE void narrow_heads(global const Op* op, global const float* x, global const float* matrix,
                         global const float* bias, global float* y) {
  const int width = op->width, size = width / op->heads, inputs = op->channels / op->heads, first = op->first;
  EACH_RESULT(i, width)
  y[i] = weighted_sum(x + i / size * inputs, matrix + first + i, 2 * width, inputs) + (bias ? bias[first + i] : 0.0f);
}

// dots[head][step] = probes[head] . y[step]
INLINE void probe_steps(global const Op* op, global const float* y, global const float* probes, global float* dots) {
  const int channels = op->channels, heads = op->heads, steps = op->steps;
  const bool aligned = is_aligned(y, channels) && is_aligned(probes, channels);
  EACH_RESULT(i, heads * steps) {
    global const float *probe = probes + i % heads * channels, *own = y + i / heads * channels;
    float4 total = 0.0f;
    if (aligned) {
      _Pragma("unroll 8") for (int c = 0; c < channels / 4; ++c) total =
          fma(((global const float4*)probe)[c], ((global const float4*)own)[c], total);
    } else {
      ROLLED for (int c = 0; c < channels; c += 4) total =
          fma(load_quad(probe + c, channels - c, false), load_quad(own + c, channels - c, false), total);
    }
    dots[i % heads * steps + i / heads] = sum_quad(total);
  }
}

// SHARERS work-items share a head's steps. Each sums them all for itself, which needs no more barriers.
#define SHARERS 16
#define EACH_SHARED_STEP(at, i) \
  ROLLED for (int at = i / SHARERS * steps + i % SHARERS; at < (i / SHARERS + 1) * steps; at += SHARERS)

INLINE void softmax_steps(global const Op* op, global const float* dots, global float* shares) {
  const int steps = op->steps;
  const float scale = op->scale * M_LOG2E_F;
  EACH_RESULT(i, op->heads * SHARERS) {
    global const float* head = dots + i / SHARERS * steps;
    float largest = head[0], total = 0;
    _Pragma("unroll 8") for (int step = 0; step < steps; ++step) largest = fmax(largest, head[step]);
    _Pragma("unroll 8") for (int step = 0; step < steps; ++step) total += exp2((head[step] - largest) * scale);
    EACH_SHARED_STEP(at, i) shares[at] = exp2((dots[at] - largest) * scale) / total;
  }
}

INLINE void softmax_steps_backward(global const Op* op, global const float* shares, global const float* dots,
                                   global float* slopes) {
  const int steps = op->steps;
  EACH_RESULT(i, op->heads * SHARERS) {
    const int head = i / SHARERS * steps;
    const float mean = weighted_sum(shares + head, dots + head, 1, steps);
    EACH_SHARED_STEP(at, i) slopes[at] = op->scale * shares[at] * (dots[at] - mean);
  }
}

INLINE void step_gradients(global const Op* op, global const float* shares, global const float* pooled_gradient,
                           global const float* slopes, global const float* probes, global float* dy) {
  const int channels = op->channels, heads = op->heads, steps = op->steps, quads = (channels + 3) / 4;
  const bool aligned =
      is_aligned(dy, channels) && is_aligned(probes, channels) && is_aligned(pooled_gradient, channels);
  EACH_RESULT(i, steps * quads) {
    const int step = i / quads, c = i % quads * 4;
    float4 total = 0.0f;
    _Pragma("unroll 4") for (int head = 0; head < heads; ++head) {
      total = fma((float4)shares[head * steps + step],
                  load_quad(pooled_gradient + head * channels + c, channels - c, aligned), total);
      total = fma((float4)slopes[head * steps + step], load_quad(probes + head * channels + c, channels - c, aligned),
                  total);
    }
    store_quad(total, dy + step * channels + c, channels - c, aligned);
  }
}

// A job is OP_WIDEN_HEADS, then OP_POOL or OP_POOL_BACKWARD, then OP_NARROW_HEADS. The pool's third output is room for
// two rows of [heads][steps].
kernel __attribute__((reqd_work_group_size(ITEMS, 1, 1))) void last_attention(ENGINE_ARGUMENTS) {
  local Operands all_operands[3];
  FIND_TASK(get_group_id(0), get_group_id(1));
  task.row = task.part;
  share_operands(all_operands, &task, 3);
  local const Operands* operands = all_operands;
  widen_heads(task.op, operands->in[0], operands->in[1], operands->out[0]);
  await_row();

  global const Op* op = task.op + 1;
  ++operands;
  const bool forward = op->kind == OP_POOL;
  global const float *y = operands->in[0], *probes = operands->in[1], *pooled_gradient = operands->in[3];
  global float *shares = forward ? operands->out[1] : operands->in[2], *dots = operands->out[2],
               *slopes = dots + op->heads * op->steps;
  probe_steps(op, y, forward ? probes : pooled_gradient, dots);
  await_row();
  if (forward) {
    softmax_steps(op, dots, shares);
  } else {
    softmax_steps_backward(op, shares, dots, slopes);
  }
  await_row();
  mix_rows(forward ? operands->out[0] : operands->out[1], forward ? shares : slopes, y, op->heads, 0, op->steps,
           op->channels);
  if (!forward) step_gradients(op, shares, pooled_gradient, slopes, probes, operands->out[0]);
  await_row();

  ++operands;
  narrow_heads(op + 1, operands->in[0], operands->in[1], operands->in[2], operands->out[0]);
}
