// What the backward pass keeps does not fit a core's cache. While a product keeps the arithmetic busy, it asks a little
// at a time for the memory that the next ops will touch.
#include "common/prefetch.cl"
#include "nn/engine/cpu_vectors.cl"

#define LINE_FLOATS 16
#define MOST_RANGES 8

typedef struct {
  global const float *starts[MOST_RANGES], *ends[MOST_RANGES];
  int ranges, next;
  int lines_a_tile;
} Lookahead;

INLINE void prefetch_floats(global const float* first, long count) {
  ROLLED for (long i = 0; i < count; i += LINE_FLOATS) PREFETCH(first + i, 0);
}

INLINE void fetch_lines(Lookahead* ahead, int lines) {
  const int range = ahead->next;
  if (range >= ahead->ranges) return;
  global const float *at = ahead->starts[range], *end = at + lines * LINE_FLOATS;
  if (end >= ahead->ends[range]) {
    end = ahead->ends[range];
    ahead->next = range + 1;
  }
  ahead->starts[range] = end;
  prefetch_floats(at, end - at);
}

// Asks for all that is left of the last plan. Then plans for the arena's operands in the ops after the task's, up to
// the next product.
OUTLINE void plan_lookahead(Lookahead* ahead, const Task* task, global const Op* end, int rows) {
  ROLLED while (ahead->next < ahead->ranges) fetch_lines(ahead, 4096);
  ahead->ranges = ahead->next = 0;
  int floats = 0;
  ROLLED for (global const Op* op = task->op + 1; op < end; ++op) {
    ROLLED for (int i = 0; i < 8 && ahead->ranges < MOST_RANGES; ++i) {
      global const Operand* operand = i < 5 ? op->in + i : op->out + (i - 5);
      const int size = rows * operand->row_stride + operand->shared_size;
      if (operand->space != SPACE_ARENA || floats + size > 49152) continue;
      floats += size;
      ahead->starts[ahead->ranges] = locate(task, operand);
      ahead->ends[ahead->ranges] = ahead->starts[ahead->ranges] + size;
      ++ahead->ranges;
    }
    if (op->kind == OP_PRODUCT || op->kind == OP_WEIGHT_GRADIENT) break;
  }
  global const Op* op = task->op;
  const int tiles = (op->kind == OP_PRODUCT ? rows * op->steps : op->channels) * op->width / (16 * LANES) + 1;
  ahead->lines_a_tile = least(floats / LINE_FLOATS / tiles + 1, 32);
}
