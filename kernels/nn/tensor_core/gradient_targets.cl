// Writes a job's sums to its parameters' gradients.
#include "nn/tensor_core/gradient_sums.cl"

// A lane's four columns of one tile of outputs.
typedef struct {
  Index targets[4];
  Columns totals;
} Outputs;

// Adds up the same quads of `parts` warps' rings, in their order.
INLINE float4 add_rings(local const uint4* first, int parts) {
  float4 sum = as_float4(*first);
  EACH(part, JOB_WARPS)
    if (part > 0 && part < parts) sum += as_float4(first[RING_QUADS * part]);
  return sum;
}

INLINE Outputs load_outputs(global const JobTargets* targets, int n, local const uint4* rings, int parts) {
  Outputs outputs;
  EACH_LANE {
    const int4 places = ((global const int4*)targets->columns)[4 * n + (lane & 3)];
    const float4 totals = add_rings(rings + TOTALS_QUAD + 4 * n + (lane & 3), parts);
    OWN(outputs.targets[0]) = places.x, OWN(outputs.targets[1]) = places.y;
    OWN(outputs.targets[2]) = places.z, OWN(outputs.targets[3]) = places.w;
    OWN(outputs.totals.at[0]) = totals.x, OWN(outputs.totals.at[1]) = totals.y;
    OWN(outputs.totals.at[2]) = totals.z, OWN(outputs.totals.at[3]) = totals.w;
  }
  return outputs;
}

// A lane's two rows of one tile of inputs. Where those were a norm's standardised values, its gain and bias apply.
typedef struct {
  Index targets[2];
  Rows gain, bias;
} Inputs;

INLINE Inputs load_inputs(global const JobTargets* targets, int k, GradientJob job, Packed packed) {
  Inputs inputs;
  EACH(row, 2) EACH_LANE OWN(inputs.targets[row]) = targets->rows[16 * k + 8 * row + (lane >> 2)];
  inputs.gain = rows_of(1.0f), inputs.bias = rows_of(0.0f);
  if (job.normed) {
    inputs.gain = load_as_rows(packed, job.gain + min(k, job.input_tiles - 1));
    inputs.bias = load_as_rows(packed, job.bias + min(k, job.input_tiles - 1));
  }
  return inputs;
}

// Each adds the squares of what it writes.
INLINE void write_one(global float* gradients, int row, int column, float value, float* squares) {
  store_if((row | column) >= 0, gradients + (uint)(row + column), value);
  if ((row | column) >= 0) *squares = fma(value, value, *squares);
}

PRIMITIVE void write_tile(global float* gradients, Real* squares, Sums sums, const Inputs* inputs,
                          const Outputs* outputs, GradientJob job) {
  if (job.normed)
    EACH(i, 8) {
      const Real shift = outputs->totals.at[COLUMN_OF(i)] * inputs->bias.at[ROW_OF(i)];
      sums.at[i] = sums.at[i] * inputs->gain.at[ROW_OF(i)] + shift;
    }
  EACH_LANE {
    float own = OWN(*squares);
    if (job.aligned) {
      EACH(row, 2) {
        const int start = OWN(inputs->targets[row]), column = OWN(outputs->targets[0]);
        const float4 four = OWN_FLOATS(sums, row);
        store_four_if((start | column) >= 0, gradients + (uint)(start + column), four);
        const float added = fma(four.x, four.x, fma(four.y, four.y, fma(four.z, four.z, fma(four.w, four.w, own))));
        own = (start | column) >= 0 ? added : own;
      }
    } else {
      EACH(i, 8)
        write_one(gradients, OWN(inputs->targets[ROW_OF(i)]), OWN(outputs->targets[COLUMN_OF(i)]), OWN(sums.at[i]), &own);
    }
    OWN(*squares) = own;
  }
}

INLINE void write_biases(global float* gradients, Real* squares, global const JobTargets* targets,
                         local const uint4* rings, int parts, bool wanted) {
  EACH_LANE {
    const int4 places = wanted && lane < 16 ? ((global const int4*)targets->biases)[lane] : (int4)(-1);
    const float4 totals = add_rings(rings + TOTALS_QUAD + (lane & 15), parts);
    float own = OWN(*squares);
    write_one(gradients, 0, places.x, totals.x, &own), write_one(gradients, 0, places.y, totals.y, &own);
    write_one(gradients, 0, places.z, totals.z, &own), write_one(gradients, 0, places.w, totals.w, &own);
    OWN(*squares) = own;
  }
}

// Tile n of the sums that `parts` warps have left in their rings.
PRIMITIVE Sums add_parts(local const uint4* rings, int n, int parts) {
  Sums sums;
  EACH(second, 2) EACH_LANE {
      const float4 four = add_rings(rings + 32 * (2 * n + second) + lane, parts);
      OWN(sums.at[4 * second]) = four.x, OWN(sums.at[4 * second + 1]) = four.y;
      OWN(sums.at[4 * second + 2]) = four.z, OWN(sums.at[4 * second + 3]) = four.w;
    }
  return sums;
}

INLINE void stage_totals(local uint4* ring, const JobSums* sums) {
  await_lanes();
  EACH(n, JOB_SIDE)
    EACH(row, 2) {
      const Index place = 16 * n + row_float(row);
      EACH_LANE((local float*)(ring + TOTALS_QUAD))[OWN(place)] = OWN(sums->totals[n].at[row]);
    }
}

// A bit names the tile of inputs. With its number the compiler would index the sums, and so move them out of registers.
INLINE void stage_sums(local uint4* ring, const JobSums* sums, int bit) {
  EACH(k, JOB_SIDE)
    if (bit >> k & 1)
      EACH(n, JOB_SIDE)
        EACH(second, 2) store_local_tile(ring, 2 * n + second, half_bits(sums->at[k][n], second));
}

// Gives the sum of the squares that the warp wrote. The group calls it together. In a split job, warp n adds up the
// parts of output tile n.
INLINE Real write_sums(global float* gradients, const JobSums* sums, GradientJob job, global const JobTargets* targets,
                       local uint4* rings, Packed packed) {
  const int warp = warp_index(), parts = job.split ? JOB_WARPS : 1;
  const int first = job.split ? warp : 0, count = job.split ? warp < job.gradient_tiles : job.gradient_tiles;
  local uint4* own = rings + RING_QUADS * warp;
  local const uint4* first_ring = job.split ? rings : own;
  stage_totals(own, sums);
  barrier(CLK_LOCAL_MEM_FENCE);
  Outputs outputs[JOB_SIDE];
  EACH(n, JOB_SIDE) outputs[n] = load_outputs(targets, (first + n) % JOB_SIDE, first_ring, parts);
  Real squares = 0.0f;
  write_biases(gradients, &squares, targets, first_ring, parts, first == 0);

  _Pragma("nounroll") for (int bit = 1; bit < 1 << JOB_SIDE; bit *= 2) {
    const Inputs inputs = load_inputs(targets, popcount(bit - 1), job, packed);
    stage_sums(own, sums, bit);
    barrier(CLK_LOCAL_MEM_FENCE);
    EACH(n, JOB_SIDE)
      if (n < count) write_tile(gradients, &squares, add_parts(first_ring, first + n, n == 0 ? parts : 1), &inputs, &outputs[n], job);
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  EACH(turn, 5) squares += exchange(squares, 1 << turn);
  return squares;
}
