// A block's feed-forward branch, 16 hidden units at a time, so that the hidden layer never leaves the registers.
#include "nn/tensor_core/stream.cl"

#define GELU_LINEAR 0.7978845608f
#define GELU_CUBIC (0.044715f * GELU_LINEAR)

INLINE Real gelu_tanh(Real x) { return quick_tanh(x * (GELU_LINEAR + GELU_CUBIC * (x * x))); }

INLINE void feed_forward(Stream* stream, Packed block, Record record) {
  RoundedStream normalised;
  WeightRow up = load_weight_row(block.forward, MATRIX_UP, 0);
  Columns bias = load_columns(block.vectors, VECTOR_UP);
  normalise(&normalised, stream, block, VECTOR_NORM2, record_from(record, SAVED_NORM2));
  add_bias(stream, block, VECTOR_DOWN);
  LOOP(slice, HIDDEN_TILES) {
    const WeightRow down = load_weight_row(block.forward, MATRIX_DOWN, slice);
    Slice hidden = project(&normalised, up, bias);
    // Loaded a turn ahead. After the last turn they read the next layer, which is not used.
    up = load_weight_row(block.forward, MATRIX_UP, slice + 1);
    bias = load_columns(block.vectors + 4 * slice, VECTOR_UP + 1);
    EACH(m, ROW_TILES)
      EACH(i, 8) {
        const Real x = hidden.at[m].at[i], half_x = 0.5f * x;
        hidden.at[m].at[i] = half_x * gelu_tanh(x) + half_x;
      }
    add_product(stream, rounded_slice(hidden), down);
  }
}

// Takes the stream's gradient from after the branch to before it. The hidden layer is computed again.
INLINE void feed_forward_backward(RoundedStream* gradient, Packed block, Record record) {
  RoundedStream normalised;
  Stream branch;
  WeightRow up = load_weight_row(block.forward, MATRIX_UP, 0), down = load_weight_row(block.backward, MATRIX_DOWN, 0);
  Columns bias = load_columns(block.vectors, VECTOR_UP);
  recall_normalised(&normalised, block, VECTOR_NORM2, record_from(record, SAVED_NORM2));
  save_stream(record, SAVED_DOWN_GRADIENT, gradient);
  clear_stream(&branch);
  LOOP(slice, HIDDEN_TILES) {
    Slice hidden = project(&normalised, up, bias);
    Slice hidden_gradient = project(gradient, down, no_bias());
    const WeightRow back = load_weight_row(block.backward, MATRIX_UP, slice);
    up = load_weight_row(block.forward, MATRIX_UP, slice + 1);
    bias = load_columns(block.vectors + 4 * slice, VECTOR_UP + 1);
    down = load_weight_row(block.backward, MATRIX_DOWN, slice + 1);
    EACH(m, ROW_TILES)
      EACH(i, 8) {
        const Real x = hidden.at[m].at[i], gate = 0.5f * gelu_tanh(x) + 0.5f, activated = x * gate;
        const Real slope = 2.0f * GELU_LINEAR + 6.0f * GELU_CUBIC * (x * x);
        hidden.at[m].at[i] = activated;
        hidden_gradient.at[m].at[i] *= (activated - activated * gate) * slope + gate;
      }
    const RoundedSlice up_gradient = rounded_slice(hidden_gradient);
    save_slice(record_from(record, slice), SAVED_HIDDEN, rounded_slice(hidden));
    save_slice(record_from(record, slice), SAVED_UP_GRADIENT, up_gradient);
    add_product(&branch, up_gradient, back);
  }
  normalise_backward(gradient, &branch, block, VECTOR_NORM2, record_from(record, SAVED_NORM2));
}
