// Every parameter's gradient, in one launch, from what the other kernels saved. Each warp takes a job of its own, or
// all warps of a group split a long job's rows and add their parts in a fixed order.
#include "nn/optimizer_begin.cl"
#include "nn/tensor_core/gradient_sums.cl"

// Sums leave through the warps' rings, 16 inputs at a time, as rows of 64 outputs. Each row ends with its places in the
// two patches, and the outputs' totals are one more row.
#define PITCH 68
#define PLACES_COLUMN 64
#define TOTALS_ROW 16
#define RING_QUADS (RING_DEPTH > 1 ? 32 * RING_DEPTH * STAGE_TILES : (TOTALS_ROW + 1) * PITCH / 4)

// A lane's share of a job's targets, all loaded at once.
typedef struct {
  Index rows[JOB_SIDE], columns[JOB_SIDE][2], biases[2];
} OwnTargets;

INLINE void load_targets(OwnTargets* own, global const JobTargets* targets) {
  EACH_LANE {
    EACH(k, JOB_SIDE) {
      OWN(own->rows[k]) = targets->patches[k][lane >> 4].rows[lane & 15];
      EACH(pair, 2) OWN(own->columns[k][pair]) = targets->patches[k][pair].columns[lane];
    }
    EACH(pair, 2) OWN(own->biases[pair]) = targets->biases[32 * pair + lane];
  }
}

// The inputs were standardised values; this applies their norm's gain and bias.
INLINE void apply_norm(JobSums* sums, GradientJob job, Packed packed) {
  EACH(k, JOB_SIDE) {
    const int tile = min(k, job.input_tiles - 1);
    const Columns gain = load_columns(packed, job.gain + tile), bias = load_columns(packed, job.bias + tile);
    EACH(n, JOB_SIDE)
      if (n < 2 || job.kind != JOB_FEED_FORWARD)
        EACH(i, 8) {
          sums->at[n][k].at[i] =
              sums->at[n][k].at[i] * gain.at[COLUMN_OF(i)] + sums->totals[n].at[ROW_OF(i)] * bias.at[COLUMN_OF(i)];
        }
  }
}

INLINE void stage_sums(local float* stage, const JobSums* sums, const OwnTargets* targets, int k) {
  EACH(n, JOB_SIDE) {
    EACH(i, 8) {
      const Index at = column_index(0) * PITCH + row_index(0);
      EACH_LANE(stage + OWN(at))[(i % 2 + i / 4 * 8) * PITCH + 16 * n + 8 * ROW_OF(i)] = OWN(sums->at[n][k].at[i]);
    }
    if (k == 0)
      EACH(row, 2) EACH_LANE stage[TOTALS_ROW * PITCH + 16 * n + 8 * row + (lane >> 2)] = OWN(sums->totals[n].at[row]);
  }
  EACH_LANE stage[(lane & 15) * PITCH + PLACES_COLUMN + (lane >> 4)] = as_float(OWN(targets->rows[k]));
}

// Adds up `parts` rings' values, writes the sum at `row + column` unless either is negative, and gives its square.
INLINE float write_sum(global float* gradients, int row, int column, local const float* first, int parts) {
  float sum = *first;
  EACH(part, JOB_WARPS)
    if (part > 0 && part < parts) sum += first[4 * RING_QUADS * part];
  if ((row | column) < 0) return 0.0f;
  gradients[(uint)(row + column)] = sum;
  return sum * sum;
}

// The staged rows from `first` on, of which the warp takes 16 / parts. Gives their squares.
INLINE Real write_rows(global float* gradients, const OwnTargets* targets, int k, local const float* stage, int first,
                       int parts) {
  Real squares = 0.0f;
  EACH_LANE {
    PIPELINE(i, 16 / parts) {
      local const float* row = stage + (first + i) * PITCH;
      EACH(pair, 2) {
        OWN(squares) += write_sum(gradients, as_int(row[PLACES_COLUMN + pair]), OWN(targets->columns[k][pair]),
                                  row + 32 * pair + lane, parts);
      }
    }
    if (k == 0 && first == 0)
      EACH(pair, 2)
        OWN(squares) +=
            write_sum(gradients, 0, OWN(targets->biases[pair]), stage + TOTALS_ROW * PITCH + 32 * pair + lane, parts);
  }
  return squares;
}

// `squares` is [agents][groups][JOB_WARPS]. With `states`, the launch also starts the optimizer's update.
kernel __attribute__((reqd_work_group_size(JOB_WARPS * WARP_ITEMS, 1, 1))) void weight_gradients(
    global const GradientJob* restrict jobs, global const JobTargets* restrict targets,
    global const uint4* restrict matrices, global const uint4* restrict vectors, global const uint4* restrict saved,
    global float* restrict gradients, global float* restrict squares, global const OptimizerSettings* settings,
    global OptimizerState* states) {
  local uint4 rings[JOB_WARPS][RING_QUADS], shared[32 * 4 * JOB_SIDE];
  const size_t agent = get_group_id(1);
  const int warp = warp_index(), slot = get_group_id(0) * JOB_WARPS + warp;
  const GradientJob job = jobs[slot];
  const Packed packed = packed_for(matrices, vectors, agent, 0);
  gradients += agent * PARAMETERS;
  prefetch_tiles((global const uint4*)(targets + job.targets), 4);

  // The last warp is the likeliest to be spare.
  if (states && get_global_id(0) == get_global_size(0) - 1) count_update(settings + agent, states + agent, 1);
  await_lanes();

  JobSums sums;
  EACH(n, JOB_SIDE) {
    sums.totals[n] = rows_of(0.0f);
    EACH(k, JOB_SIDE) sums.at[n][k] = zero_sums();
  }
  global const uint4* records = saved + 32 * (agent * AGENT_SAVED_TILES + (job.split ? warp * job.step : 0));
  const int step = job.split ? JOB_WARPS * job.step : job.step;
  const int count = job.split ? (job.rows - warp + JOB_WARPS - 1) / JOB_WARPS : job.rows;
  if (job.kind == JOB_PRODUCT) {
    sum_products(&sums, job, records, step, count, rings[warp]);
  } else if (job.kind == JOB_NORM) {
    sum_norms(&sums, job, records, step, count);
  } else {
    sum_feed_forward(&sums, job, records, step, count, rings[warp], shared, packed);
  }

  OwnTargets own;
  load_targets(&own, targets + job.targets);
  if (job.normed) apply_norm(&sums, job, packed);
  Real own_squares = 0.0f;
  EACH(k, JOB_SIDE) {
    barrier(CLK_LOCAL_MEM_FENCE);
    stage_sums((local float*)rings[warp], &sums, &own, k);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (job.split) {
      own_squares += write_rows(gradients, &own, k, (local float*)rings[0], 2 * warp, JOB_WARPS);
    } else {
      own_squares += write_rows(gradients, &own, k, (local float*)rings[warp], 0, 1);
    }
  }

  EACH(turn, 5) own_squares += exchange(own_squares, 1 << turn);
  EACH_LANE if (lane == 0) squares[agent * get_num_groups(0) * JOB_WARPS + slot] = OWN(own_squares);
}
