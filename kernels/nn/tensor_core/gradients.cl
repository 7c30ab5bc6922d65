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

typedef struct {
  Tile inputs[SIDE], gradients[SIDE];
} Operands;

// Tiles past a job's own repeat its last, and their results are dropped.
INLINE Operands load_operands(global const uint4* saved, Job job, int row) {
  Operands operands;
  global const uint4* record = saved + 32 * (size_t)(row * job.step);
  EACH(i, SIDE) {
    operands.inputs[i] = load_tile(record, job.inputs + min(i, job.input_tiles - 1));
    operands.gradients[i] = load_tile(record, job.gradients + min(i, job.gradient_tiles - 1));
  }
  return operands;
}

// sums[n][k] is [outputs][inputs]; totals[n] is each lane's part of the outputs' summed gradients.
INLINE void sum_rows(Sums sums[SIDE][SIDE], Rows totals[SIDE], global const uint4* saved, Job job, int first,
                     int stride) {
  EACH(n, SIDE) {
    totals[n].at[0] = totals[n].at[1] = 0.0f;
    EACH(k, SIDE) sums[n][k] = zero_sums();
  }
  if (first >= job.rows) return;
  Operands next = load_operands(saved, job, first);
  for (int row = first; row < job.rows; row += stride) {
    Operands now;
    EACH(i, SIDE) {
      now.inputs[i] = transposed(next.inputs[i]);
      now.gradients[i] = transposed(next.gradients[i]);
    }
    if (row + stride < job.rows) next = load_operands(saved, job, row + stride);
    EACH(n, SIDE) {
      const Sums values = widened(now.gradients[n]);
      EACH(i, 8) totals[n].at[ROW_OF(i)] += values.at[i];
      EACH(k, SIDE) multiply_add(&sums[n][k], now.gradients[n], now.inputs[k]);
    }
  }
}

// Writes values to the parameters that `targets` names, [count][32 lanes], and gives their squares' sum.
INLINE Real scatter(global float* gradients, global const int* targets, const Real* values, int count) {
  Real squares = 0.0f;
  EACH(i, count) EACH_LANE {
    const int target = targets[32 * i + lane];
    if (target >= 0) {
      gradients[target] = OWN(values[i]);
      OWN(squares) += OWN(values[i]) * OWN(values[i]);
    }
  }
  return squares;
}

// A job's targets are [gradient_tiles][2 for the bias, then 8 for each input tile][32 lanes].
INLINE Real finish_tile(global float* gradients, global const int* targets, Packed packed, Job job, int n, int k,
                        Sums sums, Rows total) {
  EACH(row, 2) total.at[row] = row_sum(total.at[row]);
  if (job.gain >= 0) {
    const Columns gain = load_columns(packed.vectors, job.gain + k), bias = load_columns(packed.vectors, job.bias + k);
    EACH(i, 8) sums.at[i] = sums.at[i] * gain.at[COLUMN_OF(i)] + total.at[ROW_OF(i)] * bias.at[COLUMN_OF(i)];
  }
  targets += job.targets + 32 * n * (2 + 8 * job.input_tiles);
  const Real squares = scatter(gradients, targets + 32 * (2 + 8 * k), sums.at, 8);
  return k == 0 ? squares + scatter(gradients, targets, total.at, 2) : squares;
}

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
  local float parts[JOB_WARPS][PART_VALUES][32];
  const size_t agent = get_group_id(1);
  const int warp = warp_index(), slot = get_group_id(0) * JOB_WARPS + warp;
  const Job job = jobs[slot];
  const Packed packed = packed_for(0, vectors, agent, 0);
  gradients += agent * PARAMETERS;

  Sums sums[SIDE][SIDE];
  Rows totals[SIDE];
  sum_rows(sums, totals, saved + 32 * agent * AGENT_SAVED_TILES, job, job.split ? warp : 0, job.split ? JOB_WARPS : 1);

  Real own_squares = 0.0f;
  if (jobs[get_group_id(0) * JOB_WARPS].split) {
    EACH(n, SIDE) {
      EACH_LANE {
        EACH(k, SIDE) EACH(i, 8) parts[warp][8 * k + i][lane] = OWN(sums[n][k].at[i]);
        EACH(row, 2) parts[warp][8 * SIDE + row][lane] = OWN(totals[n].at[row]);
      }
      barrier(CLK_LOCAL_MEM_FENCE);
      Sums sum = zero_sums();
      Rows total = {{0.0f, 0.0f}};
      const int k = warp % SIDE, finishes = warp / SIDE == n % 2 && n < job.gradient_tiles && k < job.input_tiles;
      if (finishes) EACH(part, JOB_WARPS) EACH_LANE {
          EACH(i, 8) OWN(sum.at[i]) += parts[part][8 * k + i][lane];
          EACH(row, 2) OWN(total.at[row]) += parts[part][8 * SIDE + row][lane];
        }
      barrier(CLK_LOCAL_MEM_FENCE);
      if (finishes) own_squares += finish_tile(gradients, targets, packed, job, n, k, sum, total);
    }
  } else {
    EACH(n, SIDE) EACH(k, SIDE) if (n < job.gradient_tiles && k < job.input_tiles) {
      own_squares += finish_tile(gradients, targets, packed, job, n, k, sums[n][k], totals[n]);
    }
  }

  EACH(turn, 5) own_squares += exchange(own_squares, 1 << turn);
  EACH_LANE if (lane == 0) squares[agent * get_num_groups(0) * JOB_WARPS + slot] = OWN(own_squares);
#if STARTS_UPDATE
  if (get_global_id(0) == 0) begin_update(settings + agent, states + agent);
#endif
}
