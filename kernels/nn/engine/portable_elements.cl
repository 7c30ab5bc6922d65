// The portable style's ops that need no cooperation between work-items.
#include "nn/engine/portable_operands.cl"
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

// Whether move_quad serves the op.
INLINE bool moves_quads(global const Op* op, global const float* first, global const float* second,
                        global const float* out) {
  const int size = op->steps * op->channels;
  if (!is_aligned(out, 0)) return false;
  if (op->kind == OP_WINDOWS) return size % 4 == 0;
  if (op->kind == OP_TRANSPOSE) return op->rows % 4 == 0 && op->channels % 8 == 0;
  const bool whole = op->kind == OP_SLICE ? (op->width | op->first) % 4 == 0 : op->kind == OP_ADD && !op->period;
  return whole && is_aligned(first, size) && is_aligned(second, 0);
}

// Makes outputs `i` to `i + 3`, or for a transpose four others: its work-items take 8 columns at a time, so that they
// read neighbours too.
INLINE void move_quad(global const Op* op, global const float* first, global const float* second, global float* out,
                      int i) {
  const int channels = op->channels, size = op->steps * channels;
  float4 value = 0.0f;
  if (op->kind == OP_ADD) {
    value = load_quad(first + i, 4, true) + load_quad(second + i, 4, true);
  } else if (op->kind == OP_WINDOWS) {
    value = vload4(0, first + window_start(op, ((global const int*)second)[i / size]) * channels + i % size);
  } else if (op->kind == OP_TRANSPOSE) {
    const int row = i / 32 % (op->rows / 4) * 4, column = i / 32 / (op->rows / 4) * 8 + i / 4 % 8;
    global const float* from = first + row * channels + column;
    value = (float4)(from[0], from[channels], from[2 * channels], from[3 * channels]);
    i = column * op->rows + row;
  } else {
    const int at = i % op->width + op->first;
    if (at >= 0 && at < size) value = load_quad(first + i / op->width * size + at, 4, true);
  }
  store_quad(value, out + i, 4, true);
}

// Result `i` is a column of four rows of the key_value matrix's gradient. The last row of results is its bias's.
INLINE void heads_gradient(global const Op* op, local const Operands* operands, int i) {
  const int rows = op->rows, channels = op->channels, width = op->width, inputs = channels / op->heads;
  const int input = i / (2 * width) * 4, place = i % (2 * width), values = place >= width,
            column = place - values * width;
  global const float* wide = operands->in[2 * values] + column / (width / op->heads) * inputs + input;
  global const float* narrow = operands->in[2 * values + 1] + column;
  if (input >= inputs) {
    float total = 0;
    if (values) _Pragma("unroll 8") for (int row = 0; row < rows; ++row) total += narrow[row * width];
    operands->out[1][place] = total;
    return;
  }
  float4 total = 0.0f;
  if (is_aligned(wide, inputs)) {
    _Pragma("unroll 8") for (int row = 0; row < rows; ++row) total =
        fma(load_quad(wide + row * channels, 4, true), (float4)narrow[row * width], total);
  } else {
    ROLLED for (int row = 0; row < rows; ++row) total =
        fma(load_quad(wide + row * channels, inputs - input, false), (float4)narrow[row * width], total);
  }
  const float totals[4] = {total.x, total.y, total.z, total.w};
  UNROLL for (int k = 0; k < 4; ++k) {
    if (input + k < inputs) operands->out[0][(input + k) * 2 * width + place] = totals[k];
  }
}

// A group makes task_size of the job's results: single values, quads of activations, or softmax groups.
kernel __attribute__((reqd_work_group_size(ITEMS, 1, 1))) void elements(ENGINE_ARGUMENTS) {
  local Operands operands[1];
  FIND_TASK(get_group_id(0), get_group_id(1));
  share_operands(operands, &task, 1);
  global const Op* op = task.op;
  global const float *first = operands->in[0], *second = operands->in[1];
  global float *out = operands->out[0], *slopes = operands->out[1];
  const int start = task.part * task.job->task_size;
  const int end = start + min(task.job->task_size, task.job->results - start);
  if (moves_quads(op, first, second, out)) {
    ROLLED for (int i = start + 4 * get_local_id(0); i < end; i += 4 * ITEMS) move_quad(op, first, second, out, i);
    return;
  }
  ROLLED for (int i = start + get_local_id(0); i < end; i += ITEMS) {
    if (op->kind == OP_ACTIVATE) {
      const int count = op->rows * op->steps * op->channels - 4 * i;
      float4 slope;
      const float4 value = activate(op->activation, load_quad(first + 4 * i, count, is_aligned(first, 0)), &slope);
      store_quad(value, out + 4 * i, count, is_aligned(out, 0));
      if (slopes) store_quad(slope, slopes + 4 * i, count, true);
    } else if (op->kind == OP_HEADS_GRADIENT) {
      heads_gradient(op, operands, i);
    } else if (op->kind == OP_SOFTMAX) {
      softmax_group(first + i * op->width, out + i * op->width, op->width, op->scale);
    } else if (op->kind == OP_SOFTMAX_BACKWARD) {
      softmax_group_backward(first + i * op->width, second + i * op->width, out + i * op->width, op->width, op->scale);
    } else {
      out[i] = moved_value(op, first, second, i);
    }
  }
}
