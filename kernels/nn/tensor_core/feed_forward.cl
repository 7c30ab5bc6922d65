// A block's feed-forward branch, 16 hidden units at a time, so that going forward they never leave the registers.
#include "nn/tensor_core/gelu.cl"
#include "nn/tensor_core/norm.cl"

INLINE void feed_forward(Stream* stream, Packed block, Record record) {
  RoundedStream normalised;
  normalise(&normalised, stream, block, VECTOR_NORM2, record_from(record, SAVED_NORM2));
  EACH_STREAM_TILE(m, w)
    EACH(i, 8) stream->at[m][w].at[i] *= GELU_GAIN;
  PIPELINE(slice, HIDDEN_TILES) {
    Slice hidden = project(&normalised, load_weight_row(block, MATRIX_UP, slice), no_bias());
    EACH(m, ROW_TILES) hidden.at[m] = scaled_gelu(hidden.at[m], load_columns(block, VECTOR_UP + slice));
    add_product(stream, rounded_slice(hidden), load_weight_row(block, MATRIX_DOWN, slice));
  }
  add_bias(stream, 1.0f / GELU_GAIN, block, VECTOR_DOWN);
}

// Takes the stream's gradient from after the branch to before it. The hidden layer is computed again, and saved for
// weight_gradients. feed_forward_sums.cl gives the same numbers without saving it.
INLINE void feed_forward_backward(RoundedStream* gradient, Packed block, Record record) {
  RoundedStream normalised;
  Stream branch;
  recall_normalised(&normalised, block, VECTOR_NORM2, record_from(record, SAVED_NORM2));
  clear_stream(&branch);
  LOOP(slice, HIDDEN_TILES) {
    Slice hidden =
        project(&normalised, load_weight_row(block, MATRIX_UP, slice), load_columns(block, VECTOR_UP + slice));
    Slice hidden_gradient = project(gradient, load_transposed_row(block, MATRIX_DOWN, slice), no_bias());
    EACH(m, ROW_TILES) gelu_backward(&hidden.at[m], &hidden_gradient.at[m]);
    const RoundedSlice up_gradient = rounded_slice(hidden_gradient);
    save_slice(record_from(record, slice), SAVED_HIDDEN, rounded_slice(hidden));
    save_slice(record_from(record, slice), SAVED_UP_GRADIENT, up_gradient);
    add_product(&branch, up_gradient, load_transposed_row(block, MATRIX_UP, slice));
  }
  SavedNorm norm;
  load_norm(&norm, record_from(record, SAVED_NORM2));
  normalise_backward(gradient, &branch, &norm, block, VECTOR_NORM2, record_from(record, SAVED_NORM2));
}
