// The trunk's forward pass, on all rows.
#include "nn/tensor_core/attention.cl"
#include "nn/tensor_core/trunk.cl"

// The saved input ends with each step's place, one-hot, so that the positions' gradients are one more matrix product.
INLINE void embed(Stream* stream, global const float* window, Packed packed, Record record) {
  const int first_tile = own_tile(0);
  EACH_STREAM_TILE(m, w)
    EACH(row, 2) {
      const Index step = 16 * (first_tile + m) + row_index(2 * row);
      const Columns position = gather_columns(packed, VECTOR_POSITIONS + w + WIDTH_TILES * step);
      EACH(i, 8)
        if (ROW_OF(i) == row) stream->at[m][w].at[i] = position.at[COLUMN_OF(i)];
    }
  add_bias(stream, 1.0f, packed, VECTOR_EMBED);
  LOOP(slice, FEATURE_TILES) {
    RoundedSlice features;
    EACH(m, ROW_TILES) {
      features.at[m] = rounded(
          read_floats(window, rows_between(16 * (first_tile + m), WINDOW, FEATURES), slice, FEATURES, FEATURES));
    }
    add_product(stream, features, load_weight_row(packed, MATRIX_EMBED, slice));
    save_slice(record_from(record, slice), SAVED_INPUT, features);
  }
  if (!record.wanted) return;
  Sums identity;
  EACH(i, 8) identity.at[i] = row_index(i) == column_index(i) ? (Real)1.0f : (Real)0.0f;
  EACH(j, WINDOW_TILES) {
    RoundedSlice places;
    EACH(m, ROW_TILES) places.at[m] = j == first_tile + m ? rounded(identity) : zero_tile();
    save_slice(record, SAVED_INPUT + FEATURE_TILES + j, places);
  }
}

#define ONLINE_ROUNDS ROUNDS_OF(ONLINE_ROWS)
#define AGENT_ROUNDS (ONLINE_ROUNDS + ROUNDS_OF(ALL_ROWS - ONLINE_ROWS))

INLINE void window_forward(global const float* window, int row, Packed packed, Record record, SharedTiles shared,
                           global float* handoff) {
  Stream stream;
  embed(&stream, window, packed, record);
  const Mask mask = window_mask(packed, EMBED_MASK, row);
  EACH_STREAM_TILE(m, w) stream.at[m][w] = masked(stream.at[m][w], mask, m, w);
  LOOP(block, BLOCKS - 1) {
    Stream before = stream;
    attend(&stream, block_weights(packed, block), block_record(record, block), shared);
    mask_branch(&stream, &before, window_mask(packed, ATTENTION_MASK(block), row));
    before = stream;
    feed_forward(&stream, block_weights(packed, block), block_record(record, block));
    mask_branch(&stream, &before, window_mask(packed, FEED_FORWARD_MASK(block), row));
  }
  attend_last(&stream, block_weights(packed, BLOCKS - 1), block_record(record, BLOCKS - 1), shared, handoff);
}

// `handoffs` is [agents][ALL_ROWS][HANDOFF_FLOATS].
kernel __attribute__((reqd_work_group_size(WARPS * WARP_ITEMS, 1, 1))) void trunk_forward(
    global const uint4* restrict matrices, global const uint4* restrict vectors, global const float* restrict series,
    global const int* restrict window_ends, global float* restrict handoffs, global uint4* restrict saved, int agents) {
  DECLARE_SHARED(shared, SHARED_TILES(FORWARD_SHARED_TILES));
  DECLARE_STAGE();
  const int first = run_start(agents * AGENT_ROUNDS, 0);
  EACH_OWN_ROUND(round, agents * AGENT_ROUNDS) {
    const int agent = round / AGENT_ROUNDS, frozen = round % AGENT_ROUNDS >= ONLINE_ROUNDS;
    const int turn = round % AGENT_ROUNDS - frozen * ONLINE_ROUNDS;
    const int own = own_row(turn, frozen ? ALL_ROWS - ONLINE_ROWS : ONLINE_ROWS), row = frozen * ONLINE_ROWS + own;
    const int window = agent * ALL_ROWS + max(row, 0), start = window_ends[window] - (WINDOW - 1);
    USE_WEIGHTS(agent, frozen, 0, round == first || turn == 0);
    if (EMULATED || own >= 0) {
      window_forward(series + (size_t)start * FEATURES, row, packed,
                     window_record(saved, agent, row, row < TRAINED_ROWS), shared,
                     handoffs + (size_t)window * HANDOFF_FLOATS);
    }
  }
}
