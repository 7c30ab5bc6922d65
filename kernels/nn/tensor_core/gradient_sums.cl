// One warp's sums over saved records, for each kind of job in gradient_job.h.
#include "nn/tensor_core/gelu.cl"
#include "nn/tensor_core/gradient_job.h"
#include "nn/tensor_core/weights.cl"

typedef struct {
  Sums at[JOB_SIDE][JOB_SIDE];  // [output tile][input tile]
  Rows totals[JOB_SIDE];        // each output's summed gradient
} JobSums;

// A warp has RING_DEPTH records' operands on their way into its ring of local memory.
#define STAGE_TILES (2 * JOB_SIDE)
#if RING_DEPTH < 1
#error "weight_gradients needs more local memory"
#endif

typedef struct {
  local uint4* stages;
  global const uint4 *inputs, *gradients;  // of the next record to fetch
  int input_tiles, gradient_tiles;
  int step;     // in uint4
  int pending;  // records not yet asked for
  int turn;     // the stage that is read next
} Ring;

// Asks for the next record, if there is one, in place of the stage that has been read.
INLINE void refill(Ring* ring) {
  local uint4* stage = ring->stages + 32 * STAGE_TILES * ring->turn;
  await_lanes();
  if (ring->pending > 0) EACH_LANE EACH(i, JOB_SIDE) {
      if (i < ring->input_tiles) copy_soon(stage + lane + 32 * i, ring->inputs + lane + 32 * i);
      if (i < ring->gradient_tiles) copy_soon(stage + lane + 32 * (JOB_SIDE + i), ring->gradients + lane + 32 * i);
    }
  close_batch();
  ring->inputs += ring->step, ring->gradients += ring->step, ring->pending -= 1;
  ring->turn = ring->turn + 1 < RING_DEPTH ? ring->turn + 1 : 0;
}

// A record's inputs, and JOB_SIDE tiles further on its gradients. Tiles past the job's own hold anything.
INLINE local const uint4* await_record(const Ring* ring) {
  await_all_batches_but(RING_DEPTH - 1);
  await_lanes();
  return ring->stages + 32 * STAGE_TILES * ring->turn;
}

INLINE Ring start_ring(local uint4* stages, global const uint4* records, int step, int count, int inputs,
                       int input_tiles, int gradients, int gradient_tiles) {
  Ring ring = {stages, records + 32 * inputs, records + 32 * gradients, input_tiles, gradient_tiles, 32 * step, count,
               0};
  LOOP(ahead, RING_DEPTH) refill(&ring);
  return ring;
}

// `totals` is half a tile, whose every column sums each row of `tile`.
INLINE void add_row_sums(Sums* totals, Tile tile) { mma_16x8x16(totals->at, tile, BF16_ONES, BF16_ONES); }

INLINE Rows row_sums(Sums totals) {
  const Rows rows = {{totals.at[0], totals.at[2]}};
  return rows;
}

// Each takes `count` records, `step` tiles apart.
INLINE void sum_products(JobSums* sums, GradientJob job, global const uint4* records, int step, int count,
                         local uint4* stages) {
  Ring ring = start_ring(stages, records, step, count, job.inputs, job.input_tiles, job.gradients, job.gradient_tiles);
  Sums totals[JOB_SIDE];
  EACH(n, JOB_SIDE) totals[n] = zero_sums();
  LOOP(record, count) {
    local const uint4* stage = await_record(&ring);
    Tile inputs[JOB_SIDE], gradients[JOB_SIDE];
    EACH(i, JOB_SIDE) {
      inputs[i] = transposed_as_right(stage + 32 * i);
      gradients[i] = transposed_as_left(stage + 32 * (JOB_SIDE + i));
    }
    refill(&ring);
    EACH(n, JOB_SIDE)
      if (n < job.gradient_tiles) {
        add_row_sums(&totals[n], gradients[n]);
        EACH(k, JOB_SIDE) multiply_add(&sums->at[n][k], gradients[n], inputs[k]);
      }
  }
  EACH(n, JOB_SIDE) sums->totals[n] = row_sums(totals[n]);
}

INLINE void sum_norms(JobSums* sums, GradientJob job, global const uint4* records, int step, int count) {
  LOOP(batch, (count + 15) / 16) {
    Tile parts[16];
    EACH(j, 16) parts[j] = load_tile(records, job.inputs + min(16 * batch + j, count - 1) * step);
    EACH(j, 16)
      if (16 * batch + j < count) {
        const Sums part = from_halves(parts[j], zero_tile());
        EACH(i, 4) sums->at[0][0].at[i] += part.at[i];
      }
  }
}

#if BLOCKS > 1 && !SAVES_HIDDEN
// The float that a vector holds for one of a lane's two rows.
INLINE Index row_float(int row) { return 4 * (lane_index() >> 3) + ((lane_index() >> 2) & 1) + 2 * row; }

#define LAYER_TILES (2 * WIDTH_TILES)

// The group leaves both layers' weights in `shared`, as [hidden units][width]. The saved inputs lack the norm's gain
// and bias, so those move into the first layer, whose bias this gives.
INLINE void share_feed_forward(local uint4* shared, Rows bias[2], GradientJob job, Packed packed) {
  const int own = warp_index();
  if (own < LAYER_TILES) {
    const Columns gain = load_columns(packed, job.gain + own % WIDTH_TILES);
    Sums scaled = widened(load_weights(packed, job.up + own));
    EACH(i, 8) scaled.at[i] *= gain.at[COLUMN_OF(i)];
    store_as_saved(shared, own, rounded(scaled));
    store_as_saved(shared, LAYER_TILES + own, load_transposed_weights(packed, job.down + own));
  }
  EACH(s, 2) {
    Sums shift = zero_sums();
    EACH(w, WIDTH_TILES) {
      multiply_add(&shift, load_weights(packed, job.up + s * WIDTH_TILES + w),
                   rounded(repeated(load_columns(packed, job.bias + w))));
    }
    EACH(row, 2) bias[s].at[row] = shift.at[2 * row] + load_floats(packed, job.up_bias + s, row_float(row));
  }
  barrier(CLK_LOCAL_MEM_FENCE);
}

// The hidden layer is computed transposed, as the sums need it. The first layer's sums are output tiles 0 and 1. The
// second's, for hidden tile s and width tile w, are at [2 + w % 2][s + 2 * (w / 2)]. The group calls it together.
INLINE void sum_feed_forward(JobSums* sums, GradientJob job, global const uint4* records, int step, int count,
                             local uint4* stages, local uint4* shared, Packed packed) {
  Ring ring = start_ring(stages, records, step, count, job.inputs, WIDTH_TILES, job.gradients, WIDTH_TILES);
  Rows bias[2];
  share_feed_forward(shared, bias, job, packed);

  Sums totals[3];
  EACH(n, 3) totals[n] = zero_sums();
  LOOP(record, count) {
    local const uint4 *inputs = await_record(&ring), *gradients = inputs + 32 * JOB_SIDE;
    Sums hidden[2], hidden_gradient[2];
    EACH(s, 2) {
      EACH(i, 8) hidden[s].at[i] = bias[s].at[ROW_OF(i)];
      hidden_gradient[s] = zero_sums();
    }
    EACH(w, WIDTH_TILES) {
      const Tile input = as_right(inputs + 32 * w);
      EACH(s, 2) multiply_add(&hidden[s], as_left(shared + 32 * (s * WIDTH_TILES + w)), input);
    }
    EACH(w, WIDTH_TILES) {
      const Tile gradient = as_right(gradients + 32 * w);
      EACH(s, 2)
        multiply_add(&hidden_gradient[s], as_left(shared + 32 * (LAYER_TILES + s * WIDTH_TILES + w)), gradient);
    }
    add_row_sums(&totals[2], transposed_as_left(gradients + 32 * job.down_bias_tile));
    EACH(s, 2) gelu_backward(&hidden[s], &hidden_gradient[s]);
    EACH(w, WIDTH_TILES) {
      const Tile gradient = transposed_as_left(gradients + 32 * w);
      EACH(s, 2) multiply_add(&sums->at[2 + w % 2][s + 2 * (w / 2)], gradient, rounded(hidden[s]));
    }
    EACH(w, WIDTH_TILES) {
      const Tile input = transposed_as_right(inputs + 32 * w);
      EACH(s, 2) multiply_add(&sums->at[s][w], rounded(hidden_gradient[s]), input);
    }
    refill(&ring);
    EACH(s, 2) add_row_sums(&totals[s], rounded(hidden_gradient[s]));
  }
  EACH(n, 3) sums->totals[n] = row_sums(totals[n]);
}
#else
#define sum_feed_forward(sums, job, records, step, count, stages, shared, packed)
#endif
