// Every parameter's gradient, in one launch, from the inputs and output gradients that the other kernels saved.
// A job sums transpose(gradients) * inputs over its rows for up to 4 x 4 tiles. Each warp takes a job of its own, or
// all warps of a group split a long job's rows and add their parts in a fixed order.
#include "nn/tensor_core/memory.cl"
#if STARTS_UPDATE
#include "nn/optimizer_rule.cl"
#endif

// Mirrors GradientJob in gradient_jobs.hpp. Places and steps are in tiles.
typedef struct {
  int inputs, input_tiles, gradients, gradient_tiles;
  int step, rows;
  int gain, bias;  // of the norm whose standardised values are the inputs; negative without one
  int targets, split;
} Job;

#define SIDE 4
#define JOB_WARPS 8
#define BF16_ONES 0x3F803F80u

// A warp has this many rows' operands on their way into its ring of local memory: 96 KiB a group.
#define DEPTH 3
#define RING_TILES (DEPTH * 2 * SIDE)

// `inputs` and `gradients` point at one row's tiles.
INLINE void fetch_operands(local uint4* stage, global const uint4* inputs, global const uint4* gradients, Job job,
                           int exists) {
  if (exists) EACH_LANE EACH(i, SIDE) {
      if (i < job.input_tiles) copy_soon(stage + lane + 32 * i, inputs + lane + 32 * i);
      if (i < job.gradient_tiles) copy_soon(stage + lane + 32 * (SIDE + i), gradients + lane + 32 * i);
    }
  close_batch();
}

// sums[n][k] is [outputs][inputs] and totals[n] the outputs' summed gradients. Tiles past a job's own are sums of
// whatever the ring held, and are dropped.
INLINE void sum_rows(Sums sums[SIDE][SIDE], Rows totals[SIDE], global const uint4* saved, Job job, int first,
                     int stride, local uint4* ring) {
  Sums with_ones[SIDE];
  EACH(n, SIDE) {
    with_ones[n] = zero_sums();
    EACH(k, SIDE) sums[n][k] = zero_sums();
  }
  const size_t advance = 32 * (size_t)(stride * job.step);
  global const uint4* next = saved + 32 * (size_t)(first * job.step);
  EACH(ahead, DEPTH) {
    fetch_operands(ring + 64 * SIDE * ahead, next + 32 * job.inputs, next + 32 * job.gradients, job,
                   first + ahead * stride < job.rows);
    next += advance;
  }
  for (int row = first, turn = 0; row < job.rows; row += stride, turn = turn + 1 < DEPTH ? turn + 1 : 0) {
    local uint4* stage = ring + 64 * SIDE * turn;
    await_all_batches_but(DEPTH - 1);
    Tile inputs[SIDE], gradients[SIDE];
    EACH(i, SIDE) {
      inputs[i] = transposed(load_local_tile(stage, i));
      gradients[i] = transposed(load_local_tile(stage, SIDE + i));
    }
    fetch_operands(stage, next + 32 * job.inputs, next + 32 * job.gradients, job, row + DEPTH * stride < job.rows);
    next += advance;
    EACH(n, SIDE)
      if (n < job.gradient_tiles) {
        mma_16x8x16(with_ones[n].at, gradients[n], BF16_ONES, BF16_ONES);
        EACH(k, SIDE) multiply_add(&sums[n][k], gradients[n], inputs[k]);
      }
  }
  EACH(n, SIDE)
    EACH(row, 2) totals[n].at[row] = with_ones[n].at[2 * row];
}

// The parameters that a tile's values and its rows' totals belong to, or -1.
typedef struct {
  Index weights[8], biases[2];
} Targets;

// A job's targets are [gradient_tiles][2 for the bias, then 8 for each input tile][32 lanes].
INLINE Targets load_targets(global const int* all, Job job, int n, int k) {
  global const int* own = all + job.targets + 32 * n * (2 + 8 * job.input_tiles);
  const int exists = n < job.gradient_tiles && k < job.input_tiles;
  Targets targets;
  EACH_LANE {
    EACH(i, 8) OWN(targets.weights[i]) = exists ? own[32 * (2 + 8 * k + i) + lane] : -1;
    EACH(row, 2) OWN(targets.biases[row]) = exists && k == 0 ? own[32 * row + lane] : -1;
  }
  return targets;
}

// Gives the square of what it wrote.
PRIMITIVE Real scatter(global float* gradients, Index target, Real value) {
  EACH_LANE if (OWN(target) >= 0) gradients[OWN(target)] = OWN(value);
  return target >= 0 ? value * value : (Real)0.0f;
}

INLINE Real finish_tile(global float* gradients, Targets targets, Packed packed, Job job, int k, Sums sums,
                        Rows total) {
  if (job.gain >= 0 && k < job.input_tiles) {
    const Columns gain = load_columns(packed.vectors, job.gain + k), bias = load_columns(packed.vectors, job.bias + k);
    EACH(i, 8) sums.at[i] = sums.at[i] * gain.at[COLUMN_OF(i)] + total.at[ROW_OF(i)] * bias.at[COLUMN_OF(i)];
  }
  Real squares = 0.0f;
  EACH(i, 8) squares += scatter(gradients, targets.weights[i], sums.at[i]);
  EACH(row, 2) squares += scatter(gradients, targets.biases[row], total.at[row]);
  return squares;
}

// In a split job, two rows of tiles at a time pass through the rings: each warp then finishes one tile.
#define PART(warp, row, value) ((local float*)rings[warp] + 32 * ((row)*PART_VALUES + (value)))
#define PART_VALUES (8 * SIDE + 2)

// `squares` is [agents][groups][JOB_WARPS].
kernel __attribute__((reqd_work_group_size(JOB_WARPS * WARP_ITEMS, 1, 1))) void weight_gradients(
    global const Job* restrict jobs, global const int* restrict targets, global const uint4* restrict vectors,
    global const uint4* restrict saved, global float* restrict gradients, global float* restrict squares
#if STARTS_UPDATE
    ,
    global const OptimizerSettings* settings, global OptimizerState* states
#endif
) {
  local uint4 rings[JOB_WARPS][32 * RING_TILES];
  const size_t agent = get_group_id(1);
  const int warp = warp_index(), slot = get_group_id(0) * JOB_WARPS + warp;
  const Job job = jobs[slot];
  const Packed packed = packed_for(0, vectors, agent, 0);
  gradients += agent * PARAMETERS;

  Sums sums[SIDE][SIDE];
  Rows totals[SIDE];
  sum_rows(sums, totals, saved + 32 * agent * AGENT_SAVED_TILES, job, job.split ? warp : 0, job.split ? JOB_WARPS : 1,
           rings[warp]);

  Real own_squares = 0.0f;
  if (jobs[get_group_id(0) * JOB_WARPS].split) {
    EACH(pair, SIDE / 2) {
      const int own_row = warp / SIDE, k = warp % SIDE;
      const Targets own = load_targets(targets, job, 2 * pair + own_row, k);
      barrier(CLK_LOCAL_MEM_FENCE);
      EACH(n, 2) EACH_LANE {
          EACH(tile, SIDE)
            EACH(i, 8) PART(warp, n, 8 * tile + i)[lane] = OWN(sums[2 * pair + n][tile].at[i]);
          EACH(row, 2) PART(warp, n, 8 * SIDE + row)[lane] = OWN(totals[2 * pair + n].at[row]);
        }
      barrier(CLK_LOCAL_MEM_FENCE);
      Sums sum = zero_sums();
      Rows total = rows_of(0.0f);
      EACH(part, JOB_WARPS) EACH_LANE {
          EACH(i, 8) OWN(sum.at[i]) += PART(part, own_row, 8 * k + i)[lane];
          EACH(row, 2) OWN(total.at[row]) += PART(part, own_row, 8 * SIDE + row)[lane];
        }
      own_squares += finish_tile(gradients, own, packed, job, k, sum, total);
    }
  } else {
    EACH(n, SIDE) {
      Targets own[SIDE];
      EACH(k, SIDE) own[k] = load_targets(targets, job, n, k);
      EACH(k, SIDE) own_squares += finish_tile(gradients, own[k], packed, job, k, sums[n][k], totals[n]);
    }
  }

  EACH(turn, 5) own_squares += exchange(own_squares, 1 << turn);
  EACH_LANE if (lane == 0) squares[agent * get_num_groups(0) * JOB_WARPS + slot] = OWN(own_squares);
#if STARTS_UPDATE
  if (get_global_id(0) == 0) begin_update(settings + agent, states + agent);
#endif
}
