// Matrix products in the portable style: OP_PRODUCT and OP_WEIGHT_GRADIENT, one 64 x 64 tile a group.
// A work-item sums 4 ROW_QUADS x 4 COLUMN_QUADS outputs. Each output is one chain of fma in the order of k, so those
// two numbers change no result. With WHOLE_TILES no tile crosses an edge, and the checks for that drop out.
#include "nn/engine/portable_operands.cl"
// activation.cl needs the quads.
#include "nn/engine/activation.cl"

#define TILE 64
#define DEPTH 16
#define TILE_QUADS (TILE / 4)
#define LEFT_QUADS (TILE_QUADS + 1)  // padded, as the left matrix is written across banks
#define ACROSS (TILE_QUADS / COLUMN_QUADS)
#define DOWN (TILE_QUADS / ROW_QUADS)
#define ITEMS (ACROSS * DOWN)
#define LOADS (DEPTH * TILE_QUADS / ITEMS)

// The rest of a matrix from a tile's corner.
typedef struct {
  global const float* at;
  int stride, rows, columns;
  bool aligned;
} Corner;

INLINE void set_corner(Corner* corner, global const float* matrix, int rows, int columns, int row, int column) {
  *corner =
      (Corner){matrix + row * columns + column, columns, rows - row, columns - column, is_aligned(matrix, columns)};
}

INLINE float4 read_corner(const Corner* corner, int row, int column) {
  return load_quad(corner->at + row * corner->stride + column, row < corner->rows ? corner->columns - column : 0,
                   corner->aligned);
}

// Reads this work-item's share of the next DEPTH values of k. A transposed left matrix is [k][row].
INLINE void fetch(const Corner* left, const Corner* right, bool transposed, int k, float4* lefts, float4* rights) {
  const uint item = get_local_id(0);
  const int depth = k + item / TILE_QUADS, across = item % TILE_QUADS * 4;
  const int row = transposed ? depth : item / (DEPTH / 4), column = transposed ? across : k + item % (DEPTH / 4) * 4;
  const int rows_a_load = transposed ? ITEMS / TILE_QUADS : ITEMS / (DEPTH / 4);
  UNROLL for (int i = 0; i < LOADS; ++i) {
    lefts[i] = read_corner(left, row + i * rows_a_load, column);
    rights[i] = read_corner(right, depth + i * (ITEMS / TILE_QUADS), across);
  }
}

// In the left tile's later half, neighbouring pairs of quads trade places, so that its writes meet no bank twice.
#define TRADED(k, quad) ((quad) ^ ((k) >= DEPTH / 2 ? 2 : 0))

// Both tiles become [k][row or column].
INLINE void stage(bool transposed, const float4* lefts, const float4* rights, local float4* left_tile,
                  local float4* right_tile) {
  UNROLL for (int i = 0; i < LOADS; ++i) right_tile[get_local_id(0) + i * ITEMS] = rights[i];
  if (transposed) {
    UNROLL for (int i = 0; i < LOADS; ++i) {
      const uint quad = get_local_id(0) + i * ITEMS, k = quad / TILE_QUADS;
      left_tile[k * LEFT_QUADS + TRADED(k, quad % TILE_QUADS)] = lefts[i];
    }
    return;
  }
  const uint item = get_local_id(0), k = item % (DEPTH / 4) * 4, row = item / (DEPTH / 4);
  local float* first = (local float*)(left_tile + k * LEFT_QUADS + TRADED(k, row / 4)) + row % 4;
  UNROLL for (int i = 0; i < LOADS; ++i) {
    local float* to = first + i * (ITEMS / (DEPTH / 4));
    to[0] = lefts[i].x;
    to[4 * LEFT_QUADS] = lefts[i].y;
    to[8 * LEFT_QUADS] = lefts[i].z;
    to[12 * LEFT_QUADS] = lefts[i].w;
  }
}

INLINE void multiply_tiles(local const float4* left, int down, local const float4* right, float4 sums[][COLUMN_QUADS]) {
  UNROLL for (int k = 0; k < DEPTH; ++k) {
    UNROLL for (int r = 0; r < ROW_QUADS; ++r) {
      const float4 a = left[k * LEFT_QUADS + r * DOWN + TRADED(k, down)];
      UNROLL for (int c = 0; c < COLUMN_QUADS; ++c) {
        const float4 b = right[k * TILE_QUADS + c * ACROSS];
        sums[4 * r][c] = fma((float4)a.x, b, sums[4 * r][c]);
        sums[4 * r + 1][c] = fma((float4)a.y, b, sums[4 * r + 1][c]);
        sums[4 * r + 2][c] = fma((float4)a.z, b, sums[4 * r + 2][c]);
        sums[4 * r + 3][c] = fma((float4)a.w, b, sums[4 * r + 3][c]);
      }
    }
  }
}

// A work-item's outputs lie in these rows and columns of its first.
#define EACH_OUTPUT UNROLL for (int r = 0; r < 4 * ROW_QUADS; ++r) UNROLL for (int c = 0; c < COLUMN_QUADS; ++c)
#define ROW (r / 4 * 4 * DOWN + r % 4)
#define COLUMN (4 * c * ACROSS)
#define COUNT (ROW < rows ? columns - COLUMN : 0)

// Applies the fused ops and stores a work-item's outputs. `rows` are left from its first. All loads come before the
// stores, which the compiler must assume to overlap them.
INLINE void finish(global const Op* op, local const Operands* operands, float4 sums[][COLUMN_QUADS], int first_row,
                   int first_column, int rows) {
  const int width = op->width, columns = width - first_column, first = first_row * width + first_column;
  const int period = op->period, activation = op->activation;
  global const float *bias = operands->in[2], *addend = operands->in[3], *factor = operands->in[4];
  global float *out = operands->out[0], *slopes = operands->out[1];
  const bool aligned = is_aligned(out, width) && is_aligned(addend, width) && is_aligned(factor, width);
  if (bias) EACH_OUTPUT sums[r][c] += load_quad(bias + first_column + COLUMN, columns - COLUMN, true);
  if (period) {
    EACH_OUTPUT sums[r][c] +=
        load_quad(addend + (first_row + ROW) % period * width + first_column + COLUMN, COUNT, aligned);
  } else if (addend) {
    EACH_OUTPUT sums[r][c] += load_quad(addend + first + ROW * width + COLUMN, COUNT, aligned);
  } else if (factor) {
    EACH_OUTPUT sums[r][c] *= load_quad(factor + first + ROW * width + COLUMN, COUNT, aligned);
  } else if (activation != NO_ACTIVATION) {
    EACH_OUTPUT {
      float4 slope;
      sums[r][c] = activate(activation, sums[r][c], &slope);
      if (slopes) store_quad(slope, slopes + first + ROW * width + COLUMN, COUNT, aligned);
    }
  }
  EACH_OUTPUT store_quad(sums[r][c], out + first + ROW * width + COLUMN, COUNT, aligned);
}

// A weight gradient is the left matrix transposed times the right, over one part of the steps.
kernel __attribute__((reqd_work_group_size(ITEMS, 1, 1))) void products(ENGINE_ARGUMENTS) {
  local float4 left_tile[DEPTH * LEFT_QUADS], right_tile[DEPTH * TILE_QUADS];
  local Operands operands[1];
  FIND_TASK(get_group_id(0), get_group_id(1));
  const bool transposed = task.op->kind == OP_WEIGHT_GRADIENT;
  const int steps = task.op->rows * task.op->steps, channels = task.op->channels, columns = task.op->width;
  const int rows = transposed ? channels : steps;
  const int tiles_across = (columns + TILE - 1) / TILE, tiles = tiles_across * ((rows + TILE - 1) / TILE);
  const int row = task.part % tiles / tiles_across * TILE, column = task.part % tiles_across * TILE;
  task.part /= tiles;
  share_operands(operands, &task, 1);
  const int first = task.part * task.job->task_size;
  const int end = transposed ? min(first + task.job->task_size, steps) : channels;
  Corner left, right;
  set_corner(&left, operands->in[0], transposed ? end : steps, channels, transposed ? first : row,
             transposed ? row : 0);
  set_corner(&right, operands->in[1], end, columns, first, column);

  const int item = get_local_id(0), down = item / ACROSS, across = item % ACROSS;
  const bool sums_bias = transposed && row == 0 && item < TILE;
  const bool inside = WHOLE_TILES || (row + 4 * down < rows && 4 * across < right.columns);
  float bias_sum = 0;
  float4 sums[4 * ROW_QUADS][COLUMN_QUADS], lefts[LOADS], rights[LOADS];
  EACH_OUTPUT sums[r][c] = 0.0f;
  fetch(&left, &right, transposed, 0, lefts, rights);
  int k = 0;
  do {
    stage(transposed, lefts, rights, left_tile, right_tile);
    // Before the barrier, so that the compiler cannot put the loads off until after the products.
    k += DEPTH;
    if (k < right.rows) fetch(&left, &right, transposed, k, lefts, rights);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (inside) multiply_tiles(left_tile, down, right_tile + across, sums);
    if (sums_bias) {
      UNROLL for (int i = 0; i < DEPTH; ++i) bias_sum += ((local const float*)right_tile)[i * TILE + item];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
  } while (k < right.rows);
  if (inside) finish(task.op, operands, sums, row + 4 * down, column + 4 * across, rows - row - 4 * down);
  if (sums_bias && item < right.columns && operands->out[1]) operands->out[1][column + item] = bias_sum;
}
