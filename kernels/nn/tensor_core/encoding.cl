// The part of an encoder that has one row a window: the attention encoder's end, or all of the mlp.
// `input` is the agent's handoffs from the trunk, or the series.
#include "nn/tensor_core/dense.cl"
#include "nn/tensor_core/stream.cl"

// Rows `first` to `first + 15` of an agent, where below `end`.
typedef struct {
  int first, end;
} RowRange;

#if BLOCKS > 0
#include "nn/tensor_core/feed_forward.cl"

INLINE Packed last_block(Packed packed) {
  return packed_from(packed, MATRIX_BLOCKS + (BLOCKS - 1) * BLOCK_MATRIX_TILES,
                     VECTOR_BLOCKS + (BLOCKS - 1) * BLOCK_VECTOR_TILES);
}

INLINE void encode(RoundedStream* encoding, global const float* input, global const int* window_ends, size_t agent,
                   RowRange rows, Packed packed, Record record) {
  global const float* handoffs = input + agent * ALL_ROWS * HANDOFF_FLOATS;
  const RowStarts starts = rows_between(rows.first, rows.end, HANDOFF_FLOATS);
  const Packed block = last_block(packed);
  Stream stream;
  EACH(w, WIDTH_TILES) stream.at[0][w] = read_floats(handoffs, starts, w, HANDOFF_FLOATS, 4);
  add_bias(&stream, block, VECTOR_OUTPUT);
  EACH(slice, MIXED_TILES) {
    const RoundedSlice mixed = {{rounded(read_floats(handoffs, starts, WIDTH_TILES + slice, HANDOFF_FLOATS, 4))}};
    add_product(&stream, mixed, load_weight_row(block.forward, MATRIX_OUTPUT, slice));
    save_slice(record, SAVED_MIXED + slice, mixed);
  }
  feed_forward(&stream, block, record);
  normalise(encoding, &stream, packed, VECTOR_FINAL_NORM, record_from(record, SAVED_FINAL_NORM));
}

// `first_head_input` is where the encoding was saved.
INLINE void encode_backward(Stream* encoding_gradient, global const uint4* first_head_input, global float* handoffs,
                            RowRange rows, Packed packed, Record record) {
  const Packed block = last_block(packed);
  RoundedStream gradient;
  EACH(w, WIDTH_TILES) gradient.at[0][w] = zero_tile();
  normalise_backward(&gradient, encoding_gradient, packed, VECTOR_FINAL_NORM, record_from(record, SAVED_FINAL_NORM));
  feed_forward_backward(&gradient, block, record);
  save_stream(record, SAVED_OUTPUT_GRADIENT, &gradient);
  const RowStarts starts = rows_between(rows.first, rows.end, HANDOFF_FLOATS);
  EACH(w, WIDTH_TILES) write_floats(handoffs, starts, w, widened(gradient.at[0][w]));
  EACH(slice, MIXED_TILES) {
    const Slice mixed = project(&gradient, load_weight_row(block.backward, MATRIX_OUTPUT, slice), no_bias());
    write_floats(handoffs, starts, WIDTH_TILES + slice, mixed.at[0]);
  }
}

#else

#define LAYER(layer) layer
INLINE Dense mlp_first(void) { return MLP_FIRST; }
#undef LAYER

INLINE void encode(RoundedStream* encoding, global const float* input, global const int* window_ends, size_t agent,
                   RowRange rows, Packed packed, Record record) {
  FloatRows windows = {input, rows_between(rows.first, rows.end, 1), WINDOW * FEATURES, FEATURES};
  EACH(row, 2) EACH_LANE {
      const int own = OWN(windows.starts.at[row]);
      if (own >= 0) OWN(windows.starts.at[row]) = (window_ends[agent * ALL_ROWS + own] - (WINDOW - 1)) * FEATURES;
    }
  Activations values;
  streamed_relu(&values, windows, mlp_first(), packed, record.tiles, record.wanted);
#define LAYER(layer) dense_relu(&values, layer, packed, record.tiles, record.wanted);
  MLP_LATER
#undef LAYER
  EACH(w, WIDTH_TILES) encoding->at[0][w] = values.at[w];
}

INLINE void encode_backward(Stream* encoding_gradient, global const uint4* first_head_input, global float* handoffs,
                            RowRange rows, Packed packed, Record record) {
  Activations gradient;
  EACH(w, WIDTH_TILES) gradient.at[w] = relu_backward(encoding_gradient->at[0][w], load_tile(first_head_input, w));
#define LAYER(layer) dense_relu_backward(&gradient, layer, packed, record.tiles);
  MLP_LATER_REVERSED
#undef LAYER
  save_activations(record.tiles, mlp_first().saved_gradient, &gradient, mlp_first().outputs);
}
#endif
