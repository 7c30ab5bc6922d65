// How a kernel of the layer engine finds its op and that one's operands.
#include "nn/engine/tables.h"

typedef DeviceOperand Operand;
typedef DeviceOp Op;
typedef DeviceJob Job;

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
  return clamp(end, op->steps - 1, op->source_steps - 1) - (op->steps - 1);
}
