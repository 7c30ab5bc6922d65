// Writes a job's sums to its parameters' gradients. They leave through the warps' rings, 16 inputs at a time, as rows
// of 64 outputs. Inputs and outputs lie in the order of their floats there.
#include "nn/tensor_core/gradient_sums.cl"

// After the 16 come rows with each output's total, and with each input's target, gain and bias.
enum { PITCH = 80, TOTALS_ROW = 16, TARGETS_ROW, GAINS_ROW, BIASES_ROW, STAGE_ROWS };
#define RING_QUADS (RING_DEPTH > 1 ? 32 * RING_DEPTH * STAGE_TILES : STAGE_ROWS * PITCH / 4)

// Entries `lane` and `lane + 32` of each.
typedef struct {
  Index rows[2], columns[2], biases[2];
  Real norm_gains[2], norm_biases[2];
} OwnTargets;

// `vectors` are the agent's online ones.
INLINE void load_targets(OwnTargets* own, global const JobTargets* targets, GradientJob job,
                         global const float* vectors) {
  EACH(pair, 2) EACH_LANE {
      const int at = 32 * pair + lane, input = min(at, 16 * job.input_tiles - 1);
      OWN(own->rows[pair]) = targets->rows[at];
      OWN(own->columns[pair]) = targets->columns[at];
      OWN(own->biases[pair]) = targets->biases[at];
      OWN(own->norm_gains[pair]) = job.normed ? vectors[16 * job.gain + input] : 1.0f;
      OWN(own->norm_biases[pair]) = job.normed ? vectors[16 * job.bias + input] : 0.0f;
    }
}

INLINE void stage_last_rows(local float* stage, const JobSums* sums, const OwnTargets* own) {
  await_lanes();
  EACH(n, JOB_SIDE)
    EACH(row, 2) {
      const Index place = 16 * n + row_float(row);
      EACH_LANE stage[TOTALS_ROW * PITCH + OWN(place)] = OWN(sums->totals[n].at[row]);
    }
  EACH(pair, 2) EACH_LANE {
      stage[TARGETS_ROW * PITCH + 32 * pair + lane] = as_float(OWN(own->rows[pair]));
      stage[GAINS_ROW * PITCH + 32 * pair + lane] = OWN(own->norm_gains[pair]);
      stage[BIASES_ROW * PITCH + 32 * pair + lane] = OWN(own->norm_biases[pair]);
    }
}

// A bit names the tile of inputs. With its number the compiler would index the sums, and so move them out of registers.
INLINE void stage_sums(local float* stage, const JobSums* sums, int bit) {
  EACH(k, JOB_SIDE)
    if (bit >> k & 1)
      EACH(n, JOB_SIDE)
        EACH(row, 2) {
          const Index place = row_float(row) * (PITCH / 4) + (lane_index() & 3);
          EACH_LANE((local float4*)stage + OWN(place))[4 * n] = OWN_FLOATS(sums->at[k][n], row);
        }
}

// Adds up a value of `parts` rings, in their order.
INLINE float sum_over_rings(local const float* first, int parts) {
  float sum = *first;
  EACH(part, JOB_WARPS)
    if (part > 0 && part < parts) sum += first[4 * RING_QUADS * part];
  return sum;
}

// Writes `sum` at `row + column` unless either is negative. Gives `squares` plus the square of what it wrote.
INLINE float write_sum(global float* gradients, int row, int column, float sum, float squares) {
  store_if((row | column) >= 0, gradients + (uint)(row + column), sum);
  return (row | column) >= 0 ? fma(sum, sum, squares) : squares;
}

// Writes 16 / parts of the staged rows, from `first` on. Where the inputs were a norm's standardised values, its gain
// and bias apply.
INLINE void write_rows(global float* gradients, Real* squares, const OwnTargets* own, const Real totals[2],
                       local const float* stage, int k, int first, int parts) {
  EACH_LANE PIPELINE(i, 16 / parts) {
    local const float* input = stage + 16 * k + first + i;
    EACH(pair, 2) {
      const float sum = fma(sum_over_rings(stage + (first + i) * PITCH + 32 * pair + lane, parts),
                            input[GAINS_ROW * PITCH], OWN(totals[pair]) * input[BIASES_ROW * PITCH]);
      OWN(*squares) =
          write_sum(gradients, as_int(input[TARGETS_ROW * PITCH]), OWN(own->columns[pair]), sum, OWN(*squares));
    }
  }
}

// Gives the sum of the squares that the warp wrote. The group calls it together.
INLINE Real write_sums(global float* gradients, const JobSums* sums, GradientJob job, const OwnTargets* own,
                       local float* rings) {
  const int warp = warp_index();
  local float* stage = rings + 4 * RING_QUADS * warp;
  stage_last_rows(stage, sums, own);
  barrier(CLK_LOCAL_MEM_FENCE);
  Real totals[2], squares = 0.0f;
  EACH(pair, 2) EACH_LANE {
      const int at = TOTALS_ROW * PITCH + 32 * pair + lane;
      OWN(totals[pair]) = job.split ? sum_over_rings(rings + at, JOB_WARPS) : stage[at];
      OWN(squares) =
          write_sum(gradients, job.split ? -warp : 0, OWN(own->biases[pair]), OWN(totals[pair]), OWN(squares));
    }
  _Pragma("nounroll") for (int bit = 1; bit < 1 << (job.split ? job.input_tiles : JOB_SIDE); bit *= 2) {
    stage_sums(stage, sums, bit);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (job.split) {
      write_rows(gradients, &squares, own, totals, rings, popcount(bit - 1), 16 / JOB_WARPS * warp, JOB_WARPS);
    } else {
      write_rows(gradients, &squares, own, totals, stage, popcount(bit - 1), 0, 1);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  EACH(turn, 5) squares += exchange(squares, 1 << turn);
  return squares;
}
