// out [rows][columns] = activation(left * right + bias + addend) * factor, with bf16 products and fp32 sums.
// A work-group of 4 warps makes 128 x TILE_COLUMNS outputs from one part of the depth, 32 values of k at a time.
//
//   LEFT_BY_DEPTH, RIGHT_BY_DEPTH  that operand's lines are the values of k; otherwise its columns are
//   PACKED                         both operands come from pack.cl; otherwise they are fp32 and rounded on the way
//   GATHERS, SPACED                the left operand's lines are the patches of an image, whose spacing may be above 1
//
// A weight gradient has LEFT_BY_DEPTH. Its `out` is [parts][rows][columns], and `extra` [parts][columns] gets the sums
// of the right operand's lines. With ACTIVATES, `extra` gets the slopes.
#include "nn/bf16/tiles.cl"
#include "nn/patches.cl"

typedef float2 lanes;
#define MAD fma
INLINE lanes exp_lanes(lanes x) { return exp2((x > 80.0f ? (lanes)80.0f : x) * M_LOG2E_F); }
#include "nn/engine/activation.cl"

#define WARPS 4
#define TILE_ROWS 128
#define DEPTH 32
#define STAGES (PACKED ? 3 : 2)
#define ROW_TILES (TILE_COLUMNS / 32)  // of a warp, which has 4 across
#define LEFT_CHUNKS ((LEFT_BY_DEPTH ? TILE_ROWS : DEPTH) / 8)
#define RIGHT_CHUNKS ((RIGHT_BY_DEPTH ? TILE_COLUMNS : DEPTH) / 8)
#define LEFT_SIZE (TILE_ROWS * DEPTH / 8)
#define RIGHT_SIZE (TILE_COLUMNS * DEPTH / 8)
#define STAGE_SIZE (LEFT_SIZE + RIGHT_SIZE)
#define EACH_TILE    \
  EACH(m, ROW_TILES) \
    EACH(n, 4)

// BY_TAPS is a convolution's matrix [taps][lines][channels], read as [lines][taps][channels].
typedef enum { PLAIN, GATHERED, BY_TAPS } Order;

INLINE void copy_or_clear(local uint4* to, global const ushort* values, int at, bool present) {
#if EMULATED
  *to = present ? *(global const uint4*)(values + at) : (uint4)0;
#else
  __asm__ volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"((uint)(size_t)to),
                   "l"(values + (present ? at : 0)), "r"(present ? 16 : 0)
                   : "memory");
#endif
}

// Unless PACKED, a lane's chunks of one operand wait in its registers while the stage before them is multiplied.
typedef struct {
  float8 values[4][32 / WARP_ITEMS];
  int counts[4][32 / WARP_ITEMS];
} Waiting;
#define ITEM (EMULATED ? 32 * get_local_id(0) + lane : get_local_id(0))
#define OWN_WAITING(field) waiting->field[turn][EMULATED ? lane : 0]
#define EACH_TURN(size) \
  EACH(turn, 4)         \
    if (turn < (size) / (32 * WARPS))

// The group asks for `size` chunks, `chunks` a line, from the matrix's line `first_line` and column `first_column` on.
PRIMITIVE void fetch(local uint4* to, Waiting* waiting, int size, int chunks, const Matrix* matrix, int first_line,
                     int first_column, Order order, const Patches* patches) {
  EACH_LANE {
    const int item = ITEM;
    const int own_line = (uint)item / chunks, chunk = (uint)item % chunks, column = first_column + 8 * chunk;
    const int tap = order == PLAIN ? 0 : divide(column, &patches->channels);
    EACH_TURN(size) {
      const int line = first_line + own_line + turn * (32 * WARPS / chunks);
      const int source = order == GATHERED ? source_pixel(patches, line, tap, SPACED) : tap * matrix->rows + line;
      const int at = source * matrix->stride + column - tap * patches->channels.value;
      const bool present = (line < matrix->rows) & (column < matrix->columns) & (order != GATHERED | source >= 0);
      local uint4* place = to + STAGED_PLACE(own_line, chunk, chunks) + turn * 32 * WARPS;
      if (PACKED) {
        copy_or_clear(place, (global const ushort*)matrix->values, at, present);
      } else {
        OWN_WAITING(counts) = present ? matrix->columns - column : 0;
        OWN_WAITING(values) = load_chunk(matrix->values, at, OWN_WAITING(counts));
      }
    }
  }
}

PRIMITIVE void stage_waiting(local uint4* to, const Waiting* waiting, int size, int chunks) {
  EACH_LANE EACH_TURN(size) {
    to[STAGED_PLACE((uint)ITEM / chunks, (uint)ITEM % chunks, chunks) + turn * 32 * WARPS] =
        round_chunk(OWN_WAITING(values), OWN_WAITING(counts));
  }
}

INLINE void fetch_both(local uint4* to, Waiting waiting[2], const Matrix* left, const Matrix* right, int row,
                       int column, int k, const Patches* patches) {
  fetch(to, waiting, LEFT_SIZE, LEFT_CHUNKS, left, LEFT_BY_DEPTH ? k : row, LEFT_BY_DEPTH ? row : k,
        GATHERS ? GATHERED : PLAIN, patches);
  fetch(to + LEFT_SIZE, waiting + 1, RIGHT_SIZE, RIGHT_CHUNKS, right, RIGHT_BY_DEPTH ? k : column,
        RIGHT_BY_DEPTH ? column : k, GATHERS && !RIGHT_BY_DEPTH ? BY_TAPS : PLAIN, patches);
}

// `down` and `across` number the warp's first tile.
PRIMITIVE void multiply_staged(Sums sums[][4], local const uint4* staged, int down, int across) {
  EACH(k, DEPTH / 16) {
    Tile lefts[ROW_TILES], rights[4];
    EACH(m, ROW_TILES) {
      lefts[m] = staged_tile(staged, LEFT_CHUNKS, LEFT_BY_DEPTH ? k : down + m, LEFT_BY_DEPTH ? down + m : k,
                             LEFT_BY_DEPTH, false);
    }
    EACH(n, 4) {
      rights[n] = staged_tile(staged + LEFT_SIZE, RIGHT_CHUNKS, RIGHT_BY_DEPTH ? k : across + n,
                              RIGHT_BY_DEPTH ? across + n : k, RIGHT_BY_DEPTH, true);
    }
    EACH_TILE multiply_add(&sums[m][n], lefts[m], rights[n]);
  }
}

// Each of the group's lanes takes one column of the staged right operand.
PRIMITIVE void add_column_sums(Real* totals, local const uint4* staged, int warp) {
  EACH_LANE {
    const int column = (32 * warp + lane) % TILE_COLUMNS;
    EACH(k, DEPTH) {
      const uint bits = ((local const ushort*)(staged + STAGED_PLACE(k, column >> 3, RIGHT_CHUNKS)))[column & 7];
      OWN(*totals) += as_float(bits << 16);
    }
  }
}

// Gives the slopes.
PRIMITIVE Sums activate_sums(Sums* sums, int activation) {
  Sums slopes;
  EACH(j, 4) EACH_LANE {
      float2 slope;
      const float2 pair = activate(activation, (float2)(OWN(sums->at[2 * j]), OWN(sums->at[2 * j + 1])), &slope);
      OWN(sums->at[2 * j]) = pair.x, OWN(sums->at[2 * j + 1]) = pair.y;
      OWN(slopes.at[2 * j]) = slope.x, OWN(slopes.at[2 * j + 1]) = slope.y;
    }
  return slopes;
}

#define OWN_CORNER row + 16 * (down + m), column + 16 * (across + n)

#define COMBINE(matrix, period, assignment)                    \
  EACH_TILE {                                                  \
    const Sums other = read_sums(&matrix, OWN_CORNER, period); \
    EACH(i, 8) sums[m][n].at[i] assignment other.at[i];        \
  }

// Strides are in values. `part_depth` is a multiple of DEPTH.
kernel __attribute__((reqd_work_group_size(WARPS * WARP_ITEMS, 1, 1))) void bf16_product(
    TENSOR(left), TENSOR(right), TENSOR(bias), TENSOR(addend), TENSOR(factor), TENSOR(out), TENSOR(extra), int rows,
    int columns, int depth, int part_depth, int left_line, int right_line, int period, int activation,
    PATCH_ARGUMENTS) {
  LOCAL_TILES stages[STAGES * STAGE_SIZE];
  const Patches patches = GIVEN_PATCHES;
  const int agent = get_group_id(1), part = get_group_id(2), tile = get_group_id(0), warp = warp_index();
  // Neighbouring groups walk the shorter side, whose operand then stays in the cache while the other passes once.
  const int tiles_down = (rows + TILE_ROWS - 1) / TILE_ROWS, tiles_across = (columns + TILE_COLUMNS - 1) / TILE_COLUMNS;
  const int row = TILE_ROWS * (rows < columns ? tile % tiles_down : tile / tiles_across);
  const int column = TILE_COLUMNS * (rows < columns ? tile / tiles_down : tile % tiles_across);
  const int down = warp / (TILE_COLUMNS / 64) * ROW_TILES, across = warp % (TILE_COLUMNS / 64) * 4;
  const int first = part * part_depth, end = min(first + part_depth, depth);
  const Matrix left = {AGENT(left, agent), LEFT_BY_DEPTH ? end : rows, LEFT_BY_DEPTH ? rows : end, left_line};
  const Matrix right = {AGENT(right, agent), RIGHT_BY_DEPTH ? end : columns, RIGHT_BY_DEPTH ? columns : end,
                        right_line};

  Waiting waiting[2];
  LOOP(slot, STAGES - 1) {
    fetch_both(stages + slot * STAGE_SIZE, waiting, &left, &right, row, column, first + slot * DEPTH, &patches);
    close_batch();
  }
  Sums sums[ROW_TILES][4];
  EACH_TILE sums[m][n] = zero_sums();
  const Matrix addend = {AGENT(addend, agent), rows, columns, columns},
               bias = {AGENT(bias, agent), INT_MAX, columns, 0};
  if (!LEFT_BY_DEPTH && addend_memory) COMBINE(addend, period, =);
  if (!LEFT_BY_DEPTH && bias_memory) COMBINE(bias, 0, +=);

  const bool sums_columns = LEFT_BY_DEPTH && extra_memory && row == 0;
  Real column_sums = 0.0f;
  int slot = 0;
  _Pragma("nounroll") for (int k = first; k < end; k += DEPTH) {
    const int ahead = k + (STAGES - 1) * DEPTH;
    local uint4* free_stage = stages + (slot == 0 ? STAGES - 1 : slot - 1) * STAGE_SIZE;
#if PACKED
    await_all_batches_but(STAGES - 2);
    barrier(CLK_LOCAL_MEM_FENCE);
    // Past the end this only clears, which costs less than a branch.
    fetch_both(free_stage, waiting, &left, &right, row, column, ahead, &patches);
    close_batch();
#else
    stage_waiting(stages + slot * STAGE_SIZE, waiting, LEFT_SIZE, LEFT_CHUNKS);
    stage_waiting(stages + slot * STAGE_SIZE + LEFT_SIZE, waiting + 1, RIGHT_SIZE, RIGHT_CHUNKS);
    // Before the barrier, so that the compiler cannot put the loads off until after the products.
    if (ahead < end) fetch_both(free_stage, waiting, &left, &right, row, column, ahead, &patches);
    barrier(CLK_LOCAL_MEM_FENCE);
#endif
    multiply_staged(sums, stages + slot * STAGE_SIZE, down, across);
    if (sums_columns) add_column_sums(&column_sums, stages + slot * STAGE_SIZE + LEFT_SIZE, warp);
    slot = slot == STAGES - 1 ? 0 : slot + 1;
  }
  await_all_batches_but(0);

  const Matrix factor = {AGENT(factor, agent), rows, columns, columns};
  const Matrix slopes = {AGENT(extra, agent), extra_memory ? rows : 0, columns, columns};
  const Matrix out = {AGENT(out, agent) + part * rows * columns, rows, columns, columns};
  if (!LEFT_BY_DEPTH && !ACTIVATES && factor_memory) COMBINE(factor, 0, *=);
  EACH_TILE {
    if (ACTIVATES) write_sums(&slopes, OWN_CORNER, activate_sums(&sums[m][n], activation));
    write_sums(&out, OWN_CORNER, sums[m][n]);
  }
  if (sums_columns) EACH_LANE {
      const int own = 32 * warp + lane;
      if (own < min(TILE_COLUMNS, columns - column))
        AGENT(extra, agent)[part * columns + column + own] = OWN(column_sums);
    }
}
