// A work-group locates each operand once, since its work-items are too short-lived to do so each for itself.
#include "nn/engine/ops.cl"
#include "nn/engine/quads.cl"

typedef struct {
  global float *in[5], *out[3];
} Operands;

// Of `count` ops from the task's on. The group calls it together, and has at least 8 work-items for each.
INLINE void share_operands(local Operands* operands, const Task* task, int count) {
  const int op = get_local_id(0) / 8, i = get_local_id(0) % 8;
  if (op < count) {
    global float* found = locate(task, i < 5 ? task->op[op].in + i : task->op[op].out + (i - 5));
    *(i < 5 ? operands[op].in + i : operands[op].out + (i - 5)) = found;
  }
  barrier(CLK_LOCAL_MEM_FENCE);
}
