// The cpu style's one kernel. A worker takes a task, and passes a few rows at a time through all of the task's ops, so
// that what lies between them stays in its cache. Which worker takes which task changes no result.
#include "nn/engine/ops.cl"
// The rest use Op.
#include "nn/engine/cpu_attention.cl"
#include "nn/engine/cpu_elements.cl"
#include "nn/engine/cpu_last_attention.cl"
#include "nn/engine/cpu_product.cl"
#include "nn/engine/softmax.cl"

// An op's operands, located for one chunk of rows.
typedef struct {
  global float *in[5], *out[3], *scratch;
  Lookahead* ahead;
  int rows;
  bool accumulate;  // whether an earlier chunk has started the task's parameter gradients
} Chunk;

static void run_product(global const Op* op, const Chunk* chunk) {
  Product p =
      plain_product(chunk->in[0], chunk->in[1], chunk->out[0], chunk->rows * op->steps, op->width, op->channels);
  p.bias = chunk->in[2];
  p.addend = chunk->in[3];
  p.period = op->period;
  p.ahead = chunk->ahead;
  product(&p, chunk->scratch);
  if (op->activation != NO_ACTIVATION) activate_floats(op->activation, p.c, p.c, chunk->out[1], p.rows * p.columns);
  if (chunk->in[4]) multiply_floats(p.c, chunk->in[4], p.c, p.rows * p.columns);
}

static void run_weight_gradient(global const Op* op, const Chunk* chunk) {
  Product p =
      plain_product(chunk->in[0], chunk->in[1], chunk->out[0], op->channels, op->width, chunk->rows * op->steps);
  p.ahead = chunk->ahead;
  p.a_row = 1;
  p.a_step = op->channels;
  p.addend = chunk->accumulate ? p.c : 0;
  product(&p, chunk->scratch);
  if (chunk->out[1]) sum_rows(p.b, p.columns, p.depth, p.columns, chunk->out[1], chunk->accumulate);
}

static void run_norm_backward(global const Op* op, const Chunk* chunk) {
  const int steps = chunk->rows * op->steps;
  if (!chunk->accumulate) zero_floats(chunk->out[1], op->channels);
  norm_backward(chunk->in[0], chunk->in[1], chunk->in[2], chunk->in[3], chunk->out[0], chunk->out[1], steps,
                op->channels, op->epsilon, chunk->scratch);
  sum_rows(chunk->in[2], op->channels, steps, op->channels, chunk->out[2], chunk->accumulate);
}

static void run_heads_gradient(global const Op* op, const Chunk* chunk) {
  const int width = op->width;
  heads_gradient(op, chunk->rows, chunk->in[0], chunk->in[1], chunk->out[0], chunk->accumulate, chunk->scratch);
  heads_gradient(op, chunk->rows, chunk->in[2], chunk->in[3], chunk->out[0] + width, chunk->accumulate, chunk->scratch);
  zero_floats(chunk->out[1], width);
  sum_rows(chunk->in[3], width, chunk->rows, width, chunk->out[1] + width, chunk->accumulate);
}

// The ops that take one row at a time.
static void run_row(global const Op* op, const Chunk* chunk, int row) {
  const int size = op->steps * op->channels, width = op->width;
  const int probes = op->heads * op->channels, shares = op->heads * op->steps;
  global float *const *in = chunk->in, *const *out = chunk->out;
  switch (op->kind) {
    case OP_WINDOWS:
      if (row + 2 < chunk->rows)
        prefetch_floats(in[0] + window_start(op, ((global const int*)in[1])[row + 2]) * op->channels, size);
      copy_floats(in[0] + window_start(op, ((global const int*)in[1])[row]) * op->channels, out[0] + row * size, size);
      break;
    case OP_ADD:
      add_floats(in[0] + row * size, in[1] + (op->period ? 0 : row * size), out[0] + row * size, size);
      break;
    case OP_SLICE: {
      const int first = max(-op->first, 0), count = least(width, size - op->first) - first;
      if (count < width) zero_floats(out[0] + row * width, width);
      copy_floats(in[0] + row * size + first + op->first, out[0] + row * width + first, count);
      break;
    }
    case OP_JOIN:
      ROLLED for (int step = row * op->steps; step < (row + 1) * op->steps; ++step) {
        const int sides = width - op->channels;
        copy_floats(in[0] + row * op->channels, out[0] + step * width, op->channels);
        copy_floats(in[1] + step * sides, out[0] + step * width + op->channels, sides);
      }
      break;
    case OP_JOIN_BACKWARD:
      sum_rows(in[0] + row * op->steps * width, width, op->steps, op->channels, out[0] + row * op->channels, false);
      break;
    case OP_SOFTMAX:
      ROLLED for (int at = row * size; at < (row + 1) * size; at += width)
          softmax_group(in[0] + at, out[0] + at, width, op->scale);
      break;
    case OP_SOFTMAX_BACKWARD:
      ROLLED for (int at = row * size; at < (row + 1) * size; at += width) {
        softmax_group_backward(in[0] + at, in[1] + at, out[0] + at, width, op->scale);
      }
      break;
    case OP_ATTENTION:
      attention(op, in[0] + row * size, in[1] + row * 2 * op->source_steps * op->channels, out[0] + row * size, 0, 0,
                chunk->scratch);
      break;
    case OP_POOL:
      pool_steps(op, in[0] + row * size, in[1] + row * probes, out[0] + row * probes, out[1] + row * shares,
                 chunk->scratch);
      break;
    case OP_POOL_BACKWARD:
      pool_steps_backward(op, in[0] + row * size, in[1] + row * probes, in[2] + row * shares, in[3] + row * probes,
                          out[0] + row * size, out[1] + row * probes, chunk->scratch);
      break;
    case OP_ATTENTION_BACKWARD: {
      const int keys = 2 * op->source_steps * op->channels;
      zero_floats(out[1] + row * keys, keys);
      attention(op, in[0] + row * size, in[1] + row * keys, out[0] + row * size, in[2] + row * size,
                out[1] + row * keys, chunk->scratch);
      break;
    }
  }
}

OUTLINE void run_op(global const Op* op, const Chunk* chunk) {
  const int steps = chunk->rows * op->steps;
  global float *const *in = chunk->in, *const *out = chunk->out;
  switch (op->kind) {
    case OP_PRODUCT:
      run_product(op, chunk);
      break;
    case OP_WEIGHT_GRADIENT:
      run_weight_gradient(op, chunk);
      break;
    case OP_WIDEN_HEADS:
      widen_heads(op, chunk->rows, in[0], in[1], out[0], chunk->scratch);
      break;
    case OP_NARROW_HEADS:
      narrow_heads(op, chunk->rows, in[0], in[1], in[2], out[0], chunk->scratch);
      break;
    case OP_HEADS_GRADIENT:
      run_heads_gradient(op, chunk);
      break;
    case OP_ACTIVATE:
      activate_floats(op->activation, in[0], out[0], out[1], steps * op->channels);
      break;
    case OP_MULTIPLY:
      multiply_floats(in[0], in[1], out[0], steps * op->channels);
      break;
    case OP_NORM:
      norm(in[0], in[1], in[2], out[0], steps, op->channels, op->epsilon, chunk->scratch);
      break;
    case OP_NORM_BACKWARD:
      run_norm_backward(op, chunk);
      break;
    default:
      ROLLED for (int row = 0; row < chunk->rows; ++row) run_row(op, chunk, row);
  }
}

static void run_task(Task task) {
  global const Op* first_op = task.op;
  const int task_size = task.job->task_size, first = task.part * task_size;
  if (first_op->kind == OP_SUM_ROWS) {
    const int columns = first_op->channels;
    sum_rows(IN(0) + first, columns, first_op->rows, least(task_size, columns - first), OUT(0) + first, false);
    return;
  }
  const int end = least(first + task_size, first_op->rows);
  if (first_op->kind == OP_TRANSPOSE) {
    const int columns = first_op->channels;
    transpose(IN(0) + first * columns, columns, OUT(0) + first, first_op->rows, end - first, columns);
    return;
  }
  Lookahead ahead = {.ranges = 0};
  ROLLED for (task.row = first; task.row < end; task.row += task.job->chunk_rows) {
    ROLLED for (task.op = first_op; task.op < first_op + task.job->op_count; ++task.op) {
      Chunk chunk = {.scratch = task.workspace,
                     .ahead = &ahead,
                     .rows = least(task.job->chunk_rows, end - task.row),
                     .accumulate = task.row > first};
      ROLLED for (int i = 0; i < 5; ++i) chunk.in[i] = IN(i);
      ROLLED for (int i = 0; i < 3; ++i) chunk.out[i] = OUT(i);
      if (task.op->kind == OP_PRODUCT || task.op->kind == OP_WEIGHT_GRADIENT)
        plan_lookahead(&ahead, &task, first_op + task.job->op_count, chunk.rows);
      run_op(task.op, &chunk);
    }
  }
}

// `taken` counts the tasks handed out. Each worker asks once too often, and the last to do so resets it.
kernel void run_tasks(ENGINE_ARGUMENTS, int workspace_size, int tasks, int agents, volatile global int* taken) {
  workspace += get_group_id(0) * workspace_size;
  int index;
  while ((index = atomic_inc(taken)) < tasks * agents) {
    FIND_TASK(index % tasks, index / tasks);
    run_task(task);
  }
  if (index == tasks * agents + get_num_groups(0) - 1) atomic_xchg(taken, 0);
}
