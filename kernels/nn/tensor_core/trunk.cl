// The attention encoder from its input to the last block's attention: all the work that covers a whole window.
// A work-group takes WINDOWS windows at a time, a round, all with the same weights. Each group has an equal run of all
// agents' rounds, so that the weights seldom change. Steps past WINDOW are padding that no real step sees.
#include "nn/tensor_core/attention.cl"
#include "nn/tensor_core/attention_backward.cl"
#include "nn/tensor_core/dropout.cl"
#include "nn/tensor_core/feed_forward.cl"
#include "nn/tensor_core/last_attention.cl"

#define SHARED_TILES(of_blocks) ((of_blocks) > LAST_SHARED_TILES ? (of_blocks) : LAST_SHARED_TILES)
#define ROUNDS_OF(rows) (((rows) + WINDOWS - 1) / WINDOWS)

// Where the run of this group, or of a later one, starts.
INLINE int run_start(int rounds, int later) { return (ulong)rounds * (get_group_id(0) + later) / get_num_groups(0); }

#define EACH_OWN_ROUND(round, rounds) \
  _Pragma("nounroll") for (int round = run_start(rounds, 0), end = run_start(rounds, 1); round < end; ++round)

// The row of this warp's window in a round, or -1 past the last of `rows`. Emulated teams must all work.
// Warps beyond the windows' only help to stage the weights.
INLINE int own_row(int round, int rows) {
  const int row = round * WINDOWS + warp_index() / SAMPLE_WARPS;
  return row < rows && warp_index() < WINDOWS * SAMPLE_WARPS ? row : EMULATED ? rows - 1 : -1;
}

// USE_WEIGHTS declares `packed`. The group reaches it together.
#if STAGED_WEIGHTS
#define DECLARE_STAGE() local uint4 staged_matrices[32 * TRUNK_MATRIX_TILES], staged_vectors[4 * VECTOR_TILES]
#define USE_WEIGHTS(agent, frozen, changed)                                                      \
  if (changed) stage_weights(staged_matrices, staged_vectors, matrices, vectors, agent, frozen); \
  const Packed packed = {staged_matrices, staged_vectors, 0}
#else
#define DECLARE_STAGE()
#define USE_WEIGHTS(agent, frozen, changed) const Packed packed = packed_for(matrices, vectors, agent, frozen)
#endif

INLINE Record window_record(global uint4* saved, size_t agent, int row, int wanted) {
  const int tile = (wanted ? row : 0) * WINDOW_TILES + own_tile(0);
  const Record record = {saved + 32 * (agent * AGENT_SAVED_TILES + WINDOW_RECORDS + tile * RECORD_TILES), wanted};
  return record;
}

INLINE Packed block_weights(Packed packed, int block) {
  return packed_from(packed, MATRIX_BLOCKS + block * BLOCK_MATRIX_TILES, VECTOR_BLOCKS + block * BLOCK_VECTOR_TILES);
}

INLINE Record block_record(Record record, int block) {
  return record_from(record, SAVED_BLOCKS + block * BLOCK_SAVED_TILES);
}

INLINE Mask window_mask(Packed packed, int layer, int row) {
  return mask_of(packed, layer, row * WINDOW + 16 * own_tile(0), min(row + 1, TRAINED_ROWS) * WINDOW);
}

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
  add_bias(stream, packed, VECTOR_EMBED);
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

#if !BACKWARD_PASS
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
    USE_WEIGHTS(agent, frozen, round == first || turn == 0);
    if (EMULATED || own >= 0) {
      window_forward(series + (size_t)start * FEATURES, row, packed,
                     window_record(saved, agent, row, row < TRAINED_ROWS), shared,
                     handoffs + (size_t)window * HANDOFF_FLOATS);
    }
  }
}
#else
#define AGENT_ROUNDS ROUNDS_OF(TRAINED_ROWS)

// Each branch starts from its norm's record, which the branch before asks for.
INLINE void window_backward(int row, Packed packed, Record record, RowRecord last_row, SharedTiles shared,
                            global const float* handoff) {
  RoundedStream gradient;
  prefetch_tiles((global const uint4*)handoff + WINDOWS * HANDOFF_FLOATS / 4, (HANDOFF_FLOATS + 127) / 128);
  const Record last = block_record(record, BLOCKS - 1);
  if (BLOCKS > 1) prefetch_norm(record_from(block_record(record, BLOCKS - 2), SAVED_NORM2));
  attend_last_backward(&gradient, block_weights(packed, BLOCKS - 1), last, last_row, shared, handoff);
  LOOP(done, BLOCKS - 1) {
    const int block = BLOCKS - 2 - done, next_window = WINDOWS * WINDOW_TILES * RECORD_TILES;
    const Record own = block_record(record, block);
    prefetch_norm(record_from(own, SAVED_NORM1));
    RoundedStream rest = mask_gradient(&gradient, window_mask(packed, FEED_FORWARD_MASK(block), row));
    feed_forward_backward(&gradient, block_weights(packed, block), own);
    add_rest(&gradient, &rest);
    prefetch_norm(block > 0 ? record_from(own, SAVED_NORM2 - BLOCK_SAVED_TILES)
                            : record_from(last, SAVED_NORM1 + next_window));
    rest = mask_gradient(&gradient, window_mask(packed, ATTENTION_MASK(block), row));
    attend_backward(&gradient, block_weights(packed, block), own, shared);
    add_rest(&gradient, &rest);
  }
  mask_gradient(&gradient, window_mask(packed, EMBED_MASK, row));
  save_stream(record, SAVED_EMBED_GRADIENT, &gradient);
}

// `handoffs` is [agents][TRAINED_ROWS][HANDOFF_FLOATS] and holds gradients.
kernel __attribute__((reqd_work_group_size(WARPS * WARP_ITEMS, 1, 1))) void trunk_backward(
    global const uint4* restrict matrices, global const uint4* restrict vectors, global const float* restrict handoffs,
    global uint4* restrict saved, int agents) {
  DECLARE_SHARED(shared, SHARED_TILES(BACKWARD_SHARED_TILES));
  DECLARE_STAGE();
  const int first = run_start(agents * AGENT_ROUNDS, 0);
  EACH_OWN_ROUND(round, agents * AGENT_ROUNDS) {
    const int agent = round / AGENT_ROUNDS, turn = round % AGENT_ROUNDS, row = own_row(turn, TRAINED_ROWS);
    USE_WEIGHTS(agent, 0, round == first || turn == 0);
    if (EMULATED || row >= 0) {
      window_backward(row, packed, window_record(saved, agent, row, 1), row_record(saved, agent, row), shared,
                      handoffs + (size_t)(agent * TRAINED_ROWS + row) * HANDOFF_FLOATS);
    }
  }
}
#endif
