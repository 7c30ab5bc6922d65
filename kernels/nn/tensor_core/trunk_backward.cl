// The trunk's backward pass, on the trained rows. With SAVES_HIDDEN one launch takes all of it. Otherwise a launch
// takes one block's attention, the last block's with FROM_LAST, and feed_forward_sums.cl runs between them.
#include "nn/tensor_core/attention_backward.cl"
#include "nn/tensor_core/trunk.cl"

#define AGENT_ROUNDS ROUNDS_OF(TRAINED_ROWS)

// Saves the gradient of a branch's output, and gives what goes round the branch.
INLINE RoundedStream enter_branch(RoundedStream* gradient, Mask mask, Record record, int place) {
  const RoundedStream rest = mask_gradient(gradient, mask);
  save_stream(record, place, gradient);
  return rest;
}

// Each branch starts from its norm's record, which the branch before asks for.
INLINE void whole_blocks_backward(RoundedStream* gradient, int row, Packed packed, Record record, SharedTiles shared) {
  LOOP(done, BLOCKS - 1) {
    const int block = BLOCKS - 2 - done;
    const Record own = block_record(record, block);
    prefetch_norm(record_from(own, SAVED_NORM1));
    RoundedStream rest =
        enter_branch(gradient, window_mask(packed, FEED_FORWARD_MASK(block), row), own, SAVED_DOWN_GRADIENT);
    feed_forward_backward(gradient, block_weights(packed, block), own);
    add_rest(gradient, &rest);
    if (block > 0) prefetch_norm(record_from(own, SAVED_NORM2 - BLOCK_SAVED_TILES));
    rest = enter_branch(gradient, window_mask(packed, ATTENTION_MASK(block), row), own, SAVED_OUTPUT_GRADIENT);
    attend_backward(gradient, block_weights(packed, block), own, shared);
    add_rest(gradient, &rest);
  }
}

INLINE void one_attention_backward(RoundedStream* gradient, int row, int block, Packed packed, Record own,
                                   SharedTiles shared) {
  RoundedStream rest;
  load_stream(gradient, own, SAVED_BEFORE_FEED_FORWARD);
  if (DROPOUT)
    rest = enter_branch(gradient, window_mask(packed, ATTENTION_MASK(block), row), own, SAVED_OUTPUT_GRADIENT);
  attend_backward(gradient, block_weights(packed, block), own, shared);
  add_rest(gradient, &rest);
}

// What the warp's next window starts from.
INLINE void prefetch_window(Record own, global const float* handoff) {
  const Record next = record_from(own, WINDOWS * WINDOW_TILES * RECORD_TILES);
  prefetch_norm(record_from(next, SAVED_NORM1));
  if (FROM_LAST) {
    prefetch_tiles((global const uint4*)(handoff + WINDOWS * HANDOFF_FLOATS), (HANDOFF_FLOATS + 127) / 128);
  } else {
    EACH(m, ROW_TILES) prefetch_tiles(next.tiles + 32 * (SAVED_BEFORE_FEED_FORWARD + m * RECORD_TILES), WIDTH_TILES);
  }
}

INLINE void window_backward(int row, int block, Packed packed, Record record, RowRecord last_row, SharedTiles shared,
                            global const float* handoff) {
  RoundedStream gradient;
  const Record own = block_record(record, block);
  prefetch_window(own, handoff);
  if (SAVES_HIDDEN && BLOCKS > 1) prefetch_norm(record_from(own, SAVED_NORM2 - BLOCK_SAVED_TILES));
  if (FROM_LAST) {
    attend_last_backward(&gradient, block_weights(packed, block), own, last_row, shared, handoff);
  } else {
    one_attention_backward(&gradient, row, block, packed, own, shared);
  }
  if (SAVES_HIDDEN) whole_blocks_backward(&gradient, row, packed, record, shared);
  if (SAVES_HIDDEN || block == 0) {
    enter_branch(&gradient, window_mask(packed, EMBED_MASK, row), record, SAVED_EMBED_GRADIENT);
  } else {
    const Record before = block_record(record, block - 1);
    const RoundedStream rest =
        enter_branch(&gradient, window_mask(packed, FEED_FORWARD_MASK(block - 1), row), before, SAVED_DOWN_GRADIENT);
    if (DROPOUT) save_stream(before, SAVED_OUTPUT_GRADIENT, &rest);
  }
}

// `handoffs` is [agents][TRAINED_ROWS][HANDOFF_FLOATS] and holds gradients.
kernel __attribute__((reqd_work_group_size(WARPS * WARP_ITEMS, 1, 1))) void trunk_backward(
    global const uint4* restrict matrices, global const uint4* restrict vectors, global const float* restrict handoffs,
    global uint4* restrict saved, int given_block, int agents) {
  DECLARE_SHARED(shared, SHARED_TILES(BACKWARD_SHARED_TILES));
  DECLARE_STAGE();
  const int first = run_start(agents * AGENT_ROUNDS, 0);
  const int block = FROM_LAST ? BLOCKS - 1 : BLOCKS == 2 ? 0 : given_block;
  EACH_OWN_ROUND(round, agents * AGENT_ROUNDS) {
    const int agent = round / AGENT_ROUNDS, turn = round % AGENT_ROUNDS, row = own_row(turn, TRAINED_ROWS);
    USE_WEIGHTS(agent, 0, SAVES_HIDDEN ? 0 : block_matrices(block), round == first || turn == 0);
    if (EMULATED || row >= 0) {
      window_backward(row, block, packed, window_record(saved, agent, row, 1), row_record(saved, agent, row), shared,
                      handoffs + (size_t)(agent * TRAINED_ROWS + row) * HANDOFF_FLOATS);
    }
  }
}
