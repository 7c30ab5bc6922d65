// A block's feed-forward branch, 16 hidden units at a time, so that the hidden layer never leaves the registers.
#include "nn/tensor_core/gelu.cl"
#include "nn/tensor_core/norm.cl"

INLINE void feed_forward(Stream* stream, Packed block, Record record) {
  RoundedStream normalised;
  normalise(&normalised, stream, block, VECTOR_NORM2, record_from(record, SAVED_NORM2));
  add_bias(stream, block, VECTOR_DOWN);
  PIPELINE(slice, HIDDEN_TILES) {
    Slice hidden = project(&normalised, load_weight_row(block, MATRIX_UP, slice), no_bias());
    EACH(m, ROW_TILES) hidden.at[m] = gelu(hidden.at[m], load_columns(block, VECTOR_UP + slice));
    add_product(stream, rounded_slice(hidden), load_weight_row(block, MATRIX_DOWN, slice));
  }
}

// Takes the stream's gradient from after the branch to before it. The hidden layer is computed again, and only with
// SAVES_HIDDEN is it saved: for a narrow stream, weight_gradients is quicker to compute it once more.
INLINE void feed_forward_backward(RoundedStream* gradient, Packed block, Record record) {
  RoundedStream normalised;
  Stream branch;
  recall_normalised(&normalised, block, VECTOR_NORM2, record_from(record, SAVED_NORM2));
  save_stream(record, SAVED_DOWN_GRADIENT, gradient);
  clear_stream(&branch);
  LOOP(slice, HIDDEN_TILES) {
    Slice hidden =
        project(&normalised, load_weight_row(block, MATRIX_UP, slice), load_columns(block, VECTOR_UP + slice));
    Slice hidden_gradient = project(gradient, load_transposed_row(block, MATRIX_DOWN, slice), no_bias());
    EACH(m, ROW_TILES) gelu_backward(&hidden.at[m], &hidden_gradient.at[m]);
    const RoundedSlice up_gradient = rounded_slice(hidden_gradient);
    if (SAVES_HIDDEN) {
      save_slice(record_from(record, slice), SAVED_HIDDEN, rounded_slice(hidden));
      save_slice(record_from(record, slice), SAVED_UP_GRADIENT, up_gradient);
    }
    add_product(&branch, up_gradient, load_transposed_row(block, MATRIX_UP, slice));
  }
  normalise_backward(gradient, &branch, block, VECTOR_NORM2, record_from(record, SAVED_NORM2));
}
