// A feed-forward branch's backward pass together with its weights' gradients, so that the hidden layer is computed once
// and never saved. A group takes the records that one warp of a split job in gradients.cl would, in the same order, and
// leaves that warp's sums. In each round of SLOTS records, the warps first share out the hidden units, whose sums they
// keep in registers, and then the records.
#include "nn/tensor_core/blocks.cl"
#include "nn/tensor_core/dropout.cl"
#include "nn/tensor_core/gelu.cl"
#include "nn/tensor_core/gradient_job.h"
#include "nn/tensor_core/norm.cl"

#define OWN_TILES (HIDDEN_TILES / WARPS)
#define EACH_OWN_PAIR(s, w) \
  EACH(w, WIDTH_TILES)      \
    EACH(s, OWN_TILES)

// A record's tiles in local memory. The hidden units' gradients lie transposed.
enum {
  STANDARDISED = 0,
  GRADIENT = WIDTH_TILES,
  NORMALISED = 2 * WIDTH_TILES,
  UP_GRADIENT = 3 * WIDTH_TILES,
  SLOT_TILES = UP_GRADIENT + HIDDEN_TILES
};

// Of the warp's hidden tiles, each [inputs][outputs]. A warp also adds up one tile of the second layer's bias.
typedef struct {
  Sums up[OWN_TILES][WIDTH_TILES], down[OWN_TILES][WIDTH_TILES];
  Sums up_totals[OWN_TILES], down_totals;
} LayerSums;

INLINE int hidden_tile(int s) { return OWN_TILES * warp_index() + s; }

INLINE void fetch_record(local uint4* slot, Record record) {
  await_lanes();
  EACH(w, WIDTH_TILES) {
    copy_tile_soon(slot + 32 * STANDARDISED, record.tiles + 32 * (SAVED_NORM2 + NORM_STANDARDISED), w);
    copy_tile_soon(slot + 32 * GRADIENT, record.tiles + 32 * SAVED_DOWN_GRADIENT, w);
  }
  close_batch();
}

INLINE void read_slot(RoundedStream* stream, local const uint4* slot, int place) {
  EACH(w, WIDTH_TILES) stream->at[0][w] = as_left(slot, place + w);
}

INLINE void prepare_record(local uint4* slot, Packed block) {
  await_all_batches_but(0);
  await_lanes();
  RoundedStream normalised;
  read_slot(&normalised, slot, STANDARDISED);
  apply_gain(&normalised, block, VECTOR_NORM2);
  EACH(w, WIDTH_TILES) store_as_saved(slot, NORMALISED + w, normalised.at[0][w]);
}

// The hidden layer is computed transposed, as the sums need it. The first layer's weights stay in registers; there is
// no room for the second's.
INLINE void add_records(LayerSums* sums, local uint4* slots, int count, Packed block) {
  const Packed own = packed_from(block, hidden_tile(0) * WIDTH_TILES, hidden_tile(0));
  Tile up[OWN_TILES][WIDTH_TILES];
  Rows bias[OWN_TILES];
  EACH_OWN_PAIR(s, w) up[s][w] = load_left_weights(own, MATRIX_UP + s * WIDTH_TILES + w);
  EACH(s, OWN_TILES) bias[s] = load_as_rows(own, VECTOR_UP + s);
  LOOP(index, count) {
    local uint4* slot = slots + 32 * SLOT_TILES * index;
    Sums hidden[OWN_TILES], hidden_gradient[OWN_TILES];
    EACH(s, OWN_TILES) {
      EACH(i, 8) hidden[s].at[i] = bias[s].at[ROW_OF(i)];
      hidden_gradient[s] = zero_sums();
    }
    EACH(w, WIDTH_TILES) {
      const Tile input = as_right(slot, NORMALISED + w);
      EACH(s, OWN_TILES) multiply_add(&hidden[s], up[s][w], input);
    }
    EACH(w, WIDTH_TILES) {
      const Tile gradient = as_right(slot, GRADIENT + w);
      EACH(s, OWN_TILES)
        multiply_add(&hidden_gradient[s], load_transposed_left_weights(own, MATRIX_DOWN + s * WIDTH_TILES + w),
                     gradient);
    }
    add_row_sums(&sums->down_totals, transposed_as_right(slot, GRADIENT + warp_index() % WIDTH_TILES));
    Tile activated[OWN_TILES], up_gradient[OWN_TILES];
    EACH(s, OWN_TILES) {
      gelu_backward(&hidden[s], &hidden_gradient[s]);
      activated[s] = rounded(hidden[s]), up_gradient[s] = rounded(hidden_gradient[s]);
      store_as_saved(slot, UP_GRADIENT + hidden_tile(s), up_gradient[s]);
      add_row_sums(&sums->up_totals[s], up_gradient[s]);
    }
    EACH(w, WIDTH_TILES) {
      const Tile gradient = transposed_as_right(slot, GRADIENT + w), input = transposed_as_left(slot, STANDARDISED + w);
      EACH(s, OWN_TILES) multiply_add(&sums->down[s][w], activated[s], gradient);
      EACH(s, OWN_TILES) multiply_add(&sums->up[s][w], input, up_gradient[s]);
    }
  }
}

// Saves the stream's gradient before the branch, and meanwhile fetches the slot's next record, if that is wanted. With
// dropout, what goes round the branch waits in the place of the attention's gradient.
INLINE void finish_record(local uint4* slot, Packed block, Record record, Record next) {
  SavedNorm norm;
  RoundedStream gradient, rest;
  norm.scale[0] = load_rows(record.tiles, SAVED_NORM2 + NORM_SCALE);
  read_slot(&norm.standardised, slot, STANDARDISED);
  read_slot(&gradient, slot, GRADIENT);
  if (next.wanted) fetch_record(slot, next);
  Stream branch;
  clear_stream(&branch);
  PIPELINE(slice, HIDDEN_TILES) {
    const RoundedSlice up_gradient = {{transposed_as_left(slot, UP_GRADIENT + slice)}};
    add_product(&branch, up_gradient, load_transposed_row(block, MATRIX_UP, slice));
  }
  normalise_backward(&gradient, &branch, &norm, block, VECTOR_NORM2, record_from(record, SAVED_NORM2));
  if (DROPOUT) load_stream(&rest, record, SAVED_OUTPUT_GRADIENT);
  add_rest(&gradient, &rest);
  save_stream(record, SAVED_BEFORE_FEED_FORWARD, &gradient);
}

// A layer's part has, for each tile of outputs, its sums and then their totals.
#define UP_PITCH (2 * WIDTH_TILES + 1)
#define DOWN_PITCH (2 * HIDDEN_TILES + 1)
INLINE void save_sums(global uint4* up, const LayerSums* sums) {
  global uint4* down = up + 32 * HIDDEN_TILES * UP_PITCH;
  EACH_OWN_PAIR(s, w) {
    store_whole_sums(up, hidden_tile(s) * UP_PITCH + 2 * w, sums->up[s][w]);
    store_whole_sums(down, w * DOWN_PITCH + 2 * hidden_tile(s), sums->down[s][w]);
  }
  EACH(s, OWN_TILES) store_rows(up, (hidden_tile(s) + 1) * UP_PITCH - 1, row_sums(sums->up_totals[s]));
  if (warp_index() < WIDTH_TILES) store_rows(down, (warp_index() + 1) * DOWN_PITCH - 1, row_sums(sums->down_totals));
}

// Grid: [JOB_WARPS][agents] groups.
kernel __attribute__((reqd_work_group_size(WARPS * WARP_ITEMS, 1, 1))) void feed_forward_sums(
    global const uint4* restrict matrices, global const uint4* restrict vectors, global uint4* restrict saved,
    int block) {
  LOCAL_TILES slots[32 * SLOTS * SLOT_TILES];
  DECLARE_STAGE();
  const size_t agent = get_group_id(1);
  const int part = get_group_id(0), warp = warp_index();
  const int count = (TRAINED_ROWS * WINDOW_TILES - part + JOB_WARPS - 1) / JOB_WARPS;
  local uint4* slot = slots + 32 * SLOT_TILES * (warp % SLOTS);
  Record record = block_record(steps_record(saved, agent, part + JOB_WARPS * warp, warp < min(SLOTS, count)), block);
  if (record.wanted) fetch_record(slot, record);
  USE_WEIGHTS(agent, 0, block_matrices(block) + MATRIX_UP, true);
  const Packed weights = block_weights(packed, block);

  LayerSums sums;
  EACH_OWN_PAIR(s, w) sums.up[s][w] = sums.down[s][w] = zero_sums();
  EACH(s, OWN_TILES) sums.up_totals[s] = zero_sums();
  sums.down_totals = zero_sums();
  LOOP(round, (count + SLOTS - 1) / SLOTS) {
    const int left = count - round * SLOTS;
    Record next = record_from(record, JOB_WARPS * SLOTS * RECORD_TILES);
    next.wanted = warp < min(SLOTS, left - SLOTS);
    if (record.wanted) prepare_record(slot, weights);
    if (next.wanted) {
      prefetch_norm(record_from(next, SAVED_NORM2));
      prefetch_tiles(next.tiles + 32 * SAVED_DOWN_GRADIENT, WIDTH_TILES);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    add_records(&sums, slots, min(SLOTS, left), weights);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (record.wanted) finish_record(slot, weights, record, next);
    record = next;
  }
  save_sums(saved + 32 * (agent * AGENT_SAVED_TILES + PART_RECORDS + (block * JOB_WARPS + part) * PART_RECORD_TILES),
            &sums);
}
