// The attention encoder from its input to the last block's attention: all the work that covers a whole window.
// Each work-group takes an equal run of all agents' windows, WARPS / SAMPLE_WARPS at a time, so that one agent's
// weights stay in its L1 cache for many windows. Steps past WINDOW are padding that no real step sees.
#include "nn/tensor_core/attention.cl"
#include "nn/tensor_core/attention_backward.cl"
#include "nn/tensor_core/feed_forward.cl"

// Where the run of this group, or of a later one, starts.
INLINE int run_start(int windows, int later) { return (ulong)windows * (get_group_id(0) + later) / get_num_groups(0); }

#define EACH_OWN_WINDOW(window, windows)                                                     \
  _Pragma("nounroll") for (int window = run_start(windows, 0) + warp_index() / SAMPLE_WARPS, \
                           end = run_start(windows, 1);                                      \
                           window < end; window += WARPS / SAMPLE_WARPS)

INLINE Share own_share(int last_block) {
  const Share share = {SAMPLE_WARPS > 1 ? warp_index() % SAMPLE_WARPS * ROW_TILES : 0, last_block};
  return share;
}

INLINE Record window_record(global uint4* saved, size_t agent, int row, int wanted) {
  const int tile = (wanted ? row : 0) * WINDOW_TILES + own_share(0).first_tile;
  const Record record = {saved + 32 * (agent * AGENT_SAVED_TILES + WINDOW_RECORDS + tile * RECORD_TILES), wanted};
  return record;
}

INLINE Packed block_weights(Packed packed, int block) {
  return packed_from(packed, MATRIX_BLOCKS + block * BLOCK_MATRIX_TILES, VECTOR_BLOCKS + block * BLOCK_VECTOR_TILES);
}

INLINE Record block_record(Record record, int block) {
  return record_from(record, SAVED_BLOCKS + block * BLOCK_SAVED_TILES);
}

// The saved input ends with each step's place, one-hot, so that the positions' gradients are one more matrix product.
INLINE void embed(Stream* stream, global const float* window, Packed packed, Record record) {
  const int first_tile = own_share(0).first_tile;
  EACH_STREAM_TILE(m, w) {
    const RowStarts steps = rows_between(16 * (first_tile + m), 16 * WINDOW_TILES, 16 * WIDTH_TILES);
    stream->at[m][w] =
        read_floats((global const float*)(packed.vectors + 4 * VECTOR_POSITIONS), steps, w, 16 * WIDTH_TILES, 4);
  }
  add_bias(stream, packed, VECTOR_EMBED);
  LOOP(slice, FEATURE_TILES) {
    RoundedSlice features;
    EACH(m, ROW_TILES) {
      features.at[m] = rounded(
          read_floats(window, rows_between(16 * (first_tile + m), WINDOW, FEATURES), slice, FEATURES, FEATURES));
    }
    add_product(stream, features, load_weight_row(packed.forward, MATRIX_EMBED, slice));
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

#if !BACKWARD
// `handoffs` is [agents][ALL_ROWS][HANDOFF_FLOATS].
kernel __attribute__((reqd_work_group_size(WARPS * WARP_ITEMS, 1, 1))) void trunk_forward(
    global const uint4* restrict matrices, global const uint4* restrict vectors, global const float* restrict series,
    global const int* restrict window_ends, global float* restrict handoffs, global uint4* restrict saved,
    int windows) {
  DECLARE_BOARD(board, FORWARD_BOARD_TILES);
  const Packed first =
      packed_for(matrices, vectors, run_start(windows, 0) / ALL_ROWS, run_start(windows, 0) % ALL_ROWS >= ONLINE_ROWS);
  warm_cache(first.vectors, 4 * VECTOR_TILES);
  warm_cache(first.forward, 32 * TRUNK_MATRIX_TILES);

  EACH_OWN_WINDOW(window, windows) {
    const int agent = window / ALL_ROWS, row = window % ALL_ROWS;
    const Packed packed = packed_for(matrices, vectors, agent, row >= ONLINE_ROWS);
    const Record record = window_record(saved, agent, row, row < TRAINED_ROWS);
    global float* handoff = handoffs + (size_t)window * HANDOFF_FLOATS;

    Stream stream;
    embed(&stream, series + (size_t)(window_ends[window] - (WINDOW - 1)) * FEATURES, packed, record);
    LOOP(block, BLOCKS - 1) {
      attend(&stream, block_weights(packed, block), block_record(record, block), own_share(0), board, handoff);
      feed_forward(&stream, block_weights(packed, block), block_record(record, block));
    }
    attend(&stream, block_weights(packed, BLOCKS - 1), block_record(record, BLOCKS - 1), own_share(1), board, handoff);
  }
}
#else
// `handoffs` is [agents][TRAINED_ROWS][HANDOFF_FLOATS] and holds gradients.
kernel __attribute__((reqd_work_group_size(WARPS * WARP_ITEMS, 1, 1))) void trunk_backward(
    global const uint4* restrict matrices, global const uint4* restrict vectors, global const float* restrict handoffs,
    global uint4* restrict saved, int windows) {
  DECLARE_BOARD(board, BACKWARD_BOARD_TILES);
  const Packed first = packed_for(matrices, vectors, run_start(windows, 0) / TRAINED_ROWS, 0);
  warm_cache(first.vectors, 4 * VECTOR_TILES);
  warm_cache(first.forward, 32 * TRUNK_MATRIX_TILES);
  warm_cache(first.backward, 32 * TRUNK_MATRIX_TILES);

  EACH_OWN_WINDOW(window, windows) {
    const int agent = window / TRAINED_ROWS;
    const Packed packed = packed_for(matrices, vectors, agent, 0);
    const Record record = window_record(saved, agent, window % TRAINED_ROWS, 1);
    global const float* handoff = handoffs + (size_t)window * HANDOFF_FLOATS;

    RoundedStream gradient;
    attend_backward(&gradient, block_weights(packed, BLOCKS - 1), block_record(record, BLOCKS - 1), own_share(1), board,
                    handoff);
    LOOP(done, BLOCKS - 1) {
      const int block = BLOCKS - 2 - done;
      feed_forward_backward(&gradient, block_weights(packed, block), block_record(record, block));
      attend_backward(&gradient, block_weights(packed, block), block_record(record, block), own_share(0), board,
                      handoff);
    }
    save_stream(record, SAVED_EMBED_GRADIENT, &gradient);
  }
}
#endif
