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

// Adds up `parts` rings' values, and writes the sum at `row + column` unless either is negative. Gives what it wrote.
INLINE float write_sum(global float* gradients, int row, int column, local const float* first, int parts) {
  float sum = *first;
  EACH(part, JOB_WARPS)
    if (part > 0 && part < parts) sum += first[4 * RING_QUADS * part];
  sum = (row | column) < 0 ? 0.0f : sum;
  store_if((row | column) >= 0, gradients + (uint)(row + column), sum);
  return sum;
}

// Writes the warp's 16 / parts of the staged rows, from `first` on, and adds to each patch's squares.
INLINE void write_rows(global float* gradients, Real squares[2], const Index columns[2], const Index biases[2],
                       bool with_totals, local const float* stage, int first, int parts) {
  EACH_LANE {
    PIPELINE(i, 16 / parts) {
      local const float* row = stage + (first + i) * PITCH;
      EACH(pair, 2) {
        const float sum =
            write_sum(gradients, as_int(row[PLACES_COLUMN + pair]), OWN(columns[pair]), row + 32 * pair + lane, parts);
        OWN(squares[pair]) = fma(sum, sum, OWN(squares[pair]));
      }
    }
    if (with_totals && first == 0)
      EACH(pair, 2) {
        const float sum =
            write_sum(gradients, 0, OWN(biases[pair]), stage + TOTALS_ROW * PITCH + 32 * pair + lane, parts);
        OWN(squares[pair]) = fma(sum, sum, OWN(squares[pair]));
      }
  }
}

// The group calls it together. A warp's squares come in two parts, which in a feed-forward job are those of its hidden
// tiles, so that JOB_HIDDEN_TILES changes no sum.
INLINE void write_sums(global float* gradients, global float* squares, const JobSums* sums, GradientJob job,
                       const OwnTargets* own, local float* rings) {
  const int warp = warp_index();
  local float* stage = rings + 4 * RING_QUADS * warp;
  Real first_patches = 0.0f, second_patches[2] = {0.0f, 0.0f};
  // A bit names the input tile. With its number the compiler would index the sums, and so move them out of registers.
  const int end = 1 << (!job.split || job.kind == JOB_FEED_FORWARD ? JOB_SIDE : job.input_tiles);
  _Pragma("nounroll") for (int bit = 1; bit < end; bit *= 2) {
    Index columns[2];
    barrier(CLK_LOCAL_MEM_FENCE);
    EACH(k, JOB_SIDE)
      if (bit >> k & 1) {
        stage_sums(stage, sums, own, k);
        EACH(pair, 2) columns[pair] = own->columns[k][pair];
      }
    barrier(CLK_LOCAL_MEM_FENCE);
    Real added[2] = {0.0f, 0.0f};
    if (job.split) {
      write_rows(gradients, added, columns, own->biases, bit == 1, rings, 16 / JOB_WARPS * warp, JOB_WARPS);
    } else {
      write_rows(gradients, added, columns, own->biases, bit == 1, stage, 0, 1);
    }
    first_patches += added[0];
    EACH(s, 2) second_patches[s] += bit >> s & 5 ? added[1] : (Real)0.0f;
  }

  EACH(turn, 4) first_patches += exchange(first_patches, 1 << turn);
  EACH(s, 2) {
    EACH(turn, 5) second_patches[s] += exchange(second_patches[s], 1 << turn);
    if (s < JOB_HIDDEN_TILES || job.kind != JOB_FEED_FORWARD)
      EACH_LANE if (lane == 16 * s) squares[job.squares + s * (job.split ? JOB_WARPS : 1)] =
          OWN(first_patches) + OWN(second_patches[s]);
  }
}

// `squares` is [agents][SQUARES]. With `states`, the launch also starts the optimizer's update. The grid's rows beyond
// `agents` let the long feed-forward jobs run that many agents ahead, so that short ones come last.
kernel __attribute__((reqd_work_group_size(JOB_WARPS * WARP_ITEMS, 1, 1))) void weight_gradients(
    global const GradientJob* restrict jobs, global const JobTargets* restrict targets,
    global const uint4* restrict matrices, global const uint4* restrict vectors, global const uint4* restrict saved,
    global float* restrict gradients, global float* restrict squares, global const OptimizerSettings* settings,
    global OptimizerState* states, uint agents) {
  local uint4 rings[JOB_WARPS][RING_QUADS], shared[32 * 4 * JOB_SIDE];
  const int warp = warp_index();
  const GradientJob job = jobs[get_group_id(0) * JOB_WARPS + warp];
  const size_t agent = get_group_id(1) - (job.kind == JOB_FEED_FORWARD ? 0 : get_num_groups(1) - agents);
  if (agent >= agents) return;
  const Packed packed = packed_for(matrices, vectors, agent, 0);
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
  write_sums(gradients + agent * PARAMETERS, squares + agent * SQUARES, &sums, job, &own, (local float*)rings);
}
