// The tables through which the layer engine tells its kernels what to do. They mirror nn/src/engine/tables.hpp, and
// nn/src/engine/graph.hpp says what each kind of op computes. Shapes are data, so one build serves every network.

enum {
  OP_WINDOWS,
  OP_PRODUCT,
  OP_WEIGHT_GRADIENT,
  OP_ACTIVATE,
  OP_ADD,
  OP_MULTIPLY,
  OP_SLICE,
  OP_JOIN,
  OP_JOIN_BACKWARD,
  OP_NORM,
  OP_NORM_BACKWARD,
  OP_SOFTMAX,
  OP_SOFTMAX_BACKWARD,
  OP_ATTENTION,
  OP_ATTENTION_BACKWARD,
  OP_WIDEN_HEADS,
  OP_NARROW_HEADS,
  OP_HEADS_GRADIENT,
  OP_POOL,
  OP_POOL_BACKWARD,
  OP_TRANSPOSE,
  OP_SUM_ROWS,
};

enum {
  SPACE_NONE,
  SPACE_ARENA,
  SPACE_WORKSPACE,
  SPACE_ONLINE,
  SPACE_FROZEN,
  SPACE_GRADIENTS,
  SPACE_SERIES,
  SPACE_WINDOW_ENDS,
  SPACE_SIDE_INPUTS,
  SPACE_OUTPUTS,
  SPACE_OUTPUT_GRADIENTS,
};

// In floats.
typedef struct {
  int space, offset, agent_stride, row_stride, part_stride;
  int shared_size;  // what a task touches of an operand that has no rows
} Operand;

typedef struct {
  int kind, rows, steps, channels, width, span, heads, option;
  float scale;
  Operand in[5], out[3];
} Op;

// Ops that run as `tasks_end - the previous job's tasks_end` independent tasks for each agent.
typedef struct {
  int tasks_end, first_op, op_count, task_size, chunk_rows;
} Job;

// Where a task works.
typedef struct {
  global float *arena, *workspace, *online, *frozen, *gradients, *series, *window_ends, *side_inputs, *outputs,
      *output_gradients;
  global const Job* job;
  global const Op* op;
  int agent, part, row;
} Task;

#define ENGINE_ARGUMENTS                                                                                     \
  global const Job *jobs, int first_job, global const Op *ops, global float *arena, global float *workspace, \
      global float *online, global float *frozen, global float *gradients, global float *series,             \
      global float *window_ends, global float *side_inputs, global float *outputs, global float *output_gradients

// Declares `task`, the launch's task number `index` of one agent.
#define FIND_TASK(index, agent_index)                                                         \
  Task task = {arena,       workspace,   online,  frozen,           gradients,        series, \
               window_ends, side_inputs, outputs, output_gradients, jobs + first_job, ops,    \
               agent_index, index,       0};                                                  \
  find_job(&task)

static inline void find_job(Task* task) {
  int first_task = 0;
  while (task->part >= task->job->tasks_end) first_task = (task->job++)->tasks_end;
  task->part -= first_task;
  task->op += task->job->first_op;
}

// Null for an operand that the op does without.
static inline __attribute__((always_inline)) global float* locate(const Task* task, global const Operand* operand) {
  const int space = operand->space;
  if (space == SPACE_NONE) return 0;
  global float* base = task->arena;
  if (space == SPACE_WORKSPACE) base = task->workspace;
  if (space == SPACE_ONLINE) base = task->online;
  if (space == SPACE_FROZEN) base = task->frozen;
  if (space == SPACE_GRADIENTS) base = task->gradients;
  if (space == SPACE_SERIES) base = task->series;
  if (space == SPACE_WINDOW_ENDS) base = task->window_ends;
  if (space == SPACE_SIDE_INPUTS) base = task->side_inputs;
  if (space == SPACE_OUTPUTS) base = task->outputs;
  if (space == SPACE_OUTPUT_GRADIENTS) base = task->output_gradients;
  return base + (operand->offset + task->agent * operand->agent_stride + task->row * operand->row_stride +
                 task->part * operand->part_stride);
}

#define IN(index) locate(&task, task.op->in + (index))
#define OUT(index) locate(&task, task.op->out + (index))

// The first step of the window that ends at `end`, kept inside the series.
static inline int window_start(global const Op* op, int end) {
  return clamp(end, op->steps - 1, op->span - 1) - (op->steps - 1);
}
