// One warp's sums over saved records, for each kind of job in gradient_job.h.
#include "nn/tensor_core/gradient_job.h"
#include "nn/tensor_core/memory.cl"

typedef struct {
  Sums at[JOB_SIDE][JOB_SIDE];  // [input tile][output tile]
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
      inputs[i] = transposed_as_left(stages, stage + i);
      gradients[i] = transposed_as_right(stages, stage + JOB_SIDE + i);
    }
    refill(&ring);
    EACH(n, JOB_SIDE)
      if (n < job.gradient_tiles) {
        add_row_sums(&totals[n], gradients[n]);
        EACH(k, JOB_SIDE) multiply_add(&sums->at[k][n], inputs[k], gradients[n]);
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

// Takes the warp's own record, in which feed_forward_sums.cl has left its part of the sums.
INLINE void load_sums(JobSums* sums, GradientJob job, global const uint4* record) {
  EACH(n, JOB_SIDE) {
    global const uint4* row = record + 32 * min(n, job.gradient_tiles - 1) * job.pitch;
    EACH(k, JOB_SIDE) sums->at[k][n] = load_whole_sums(row, job.inputs + 2 * min(k, job.input_tiles - 1));
    sums->totals[n] = load_rows(row, job.gradients);
  }
}
