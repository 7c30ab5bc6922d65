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
  if (ring->pending > 0)
    EACH(i, JOB_SIDE) {
      if (i < ring->input_tiles) copy_tile_soon(stage, ring->inputs, i);
      if (i < ring->gradient_tiles) copy_tile_soon(stage + 32 * JOB_SIDE, ring->gradients, i);
    }
  close_batch();
  ring->inputs += ring->step, ring->gradients += ring->step, ring->pending -= 1;
  ring->turn = ring->turn + 1 < RING_DEPTH ? ring->turn + 1 : 0;
}

// The tile in the ring at which a record's inputs start. Its gradients are JOB_SIDE further on, and tiles past the
// job's own hold anything.
INLINE int await_record(const Ring* ring) {
  await_all_batches_but(RING_DEPTH - 1);
  await_lanes();
  return STAGE_TILES * ring->turn;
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
    const int stage = await_record(&ring);
    Tile inputs[JOB_SIDE], gradients[JOB_SIDE];
    EACH(i, JOB_SIDE) {
      inputs[i] = transposed_as_right(stages, stage + i);
      gradients[i] = transposed_as_left(stages, stage + JOB_SIDE + i);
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
#define LAYER_TILES (JOB_HIDDEN_TILES * WIDTH_TILES)

// The group leaves both layers' weights in `shared`, as [hidden units][width]. The saved inputs lack the norm's gain
// and bias, so those move into the first layer, whose bias this gives.
INLINE void share_feed_forward(local uint4* shared, Rows bias[JOB_HIDDEN_TILES], GradientJob job, Packed packed) {
  EACH(turn, (LAYER_TILES + JOB_WARPS - 1) / JOB_WARPS) {
    const int own = turn * JOB_WARPS + warp_index();
    if (own >= LAYER_TILES) continue;
    const Columns gain = load_columns(packed, job.gain + own % WIDTH_TILES);
    Sums scaled = widened(load_weights(packed, job.up + own));
    EACH(i, 8) scaled.at[i] *= gain.at[COLUMN_OF(i)];
    store_as_saved(shared, own, rounded(scaled));
    store_as_saved(shared, LAYER_TILES + own, load_transposed_weights(packed, job.down + own));
  }
  EACH(s, JOB_HIDDEN_TILES) {
    Sums shift = zero_sums();
    EACH(w, WIDTH_TILES) {
      multiply_add(&shift, load_weights(packed, job.up + s * WIDTH_TILES + w),
                   rounded(repeated(load_columns(packed, job.bias + w))));
    }
    bias[s] = load_as_rows(packed, job.up_bias + s);
    EACH(row, 2) bias[s].at[row] += shift.at[2 * row];
  }
  barrier(CLK_LOCAL_MEM_FENCE);
}

#define EACH_HIDDEN_TILE(s) EACH(s, JOB_HIDDEN_TILES)

// The hidden layer is computed transposed, as the sums need it. The first layer's sums are output tiles 0 and 1. The
// second's, for hidden tile s and width tile w, are at [2 + w % 2][s + 2 * (w / 2)]. The group calls it together.
INLINE void sum_feed_forward(JobSums* sums, GradientJob job, global const uint4* records, int step, int count,
                             local uint4* stages, local uint4* shared, Packed packed) {
  Ring ring = start_ring(stages, records, step, count, job.inputs, WIDTH_TILES, job.gradients, WIDTH_TILES);
  Rows bias[JOB_HIDDEN_TILES];
  share_feed_forward(shared, bias, job, packed);

  Sums totals[3];
  EACH(n, 3) totals[n] = zero_sums();
  LOOP(record, count) {
    const int inputs = await_record(&ring), gradients = inputs + JOB_SIDE;
    Sums hidden[JOB_HIDDEN_TILES], hidden_gradient[JOB_HIDDEN_TILES];
    EACH_HIDDEN_TILE(s) {
      EACH(i, 8) hidden[s].at[i] = bias[s].at[ROW_OF(i)];
      hidden_gradient[s] = zero_sums();
    }
    EACH(w, WIDTH_TILES) {
      const Tile input = as_right(stages, inputs + w);
      EACH_HIDDEN_TILE(s) multiply_add(&hidden[s], as_left(shared, s * WIDTH_TILES + w), input);
    }
    EACH(w, WIDTH_TILES) {
      const Tile gradient = as_right(stages, gradients + w);
      EACH_HIDDEN_TILE(s)
        multiply_add(&hidden_gradient[s], as_left(shared, LAYER_TILES + s * WIDTH_TILES + w), gradient);
    }
    add_row_sums(&totals[2], transposed_as_left(stages, gradients + job.down_bias_tile));
    EACH_HIDDEN_TILE(s) gelu_backward(&hidden[s], &hidden_gradient[s]);
    EACH(w, WIDTH_TILES) {
      const Tile gradient = transposed_as_left(stages, gradients + w);
      EACH_HIDDEN_TILE(s) multiply_add(&sums->at[2 + w % 2][s + 2 * (w / 2)], gradient, rounded(hidden[s]));
    }
    EACH(w, WIDTH_TILES) {
      const Tile input = transposed_as_right(stages, inputs + w);
      EACH_HIDDEN_TILE(s) multiply_add(&sums->at[s][w], rounded(hidden_gradient[s]), input);
    }
    refill(&ring);
    EACH_HIDDEN_TILE(s) add_row_sums(&totals[s], rounded(hidden_gradient[s]));
  }
  EACH(n, 3) sums->totals[n] = row_sums(totals[n]);
}
#else
#define sum_feed_forward(sums, job, records, step, count, stages, shared, packed)
#endif
