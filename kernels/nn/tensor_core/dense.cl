// Dense layers on 16 rows, whose activations a warp keeps in registers. A matrix's tiles lie [inputs][outputs].
#include "nn/tensor_core/memory.cl"

// Sizes and places, in tiles. The host lists them as LAYER(layer) in a define.
typedef struct {
  int inputs, outputs, matrix, bias, saved_input, saved_gradient;
} Dense;

typedef struct {
  Tile at[DENSE_TILES];
} Activations;

// Rows of floats in global memory, as read_floats takes them.
typedef struct {
  global const float* values;
  RowStarts starts;
  int count, alignment;
} FloatRows;

// A layer's sizes are constants only after inlining. Loops with fixed bounds unroll before that, and stay in registers.
#define EACH_OF(index, count, most) \
  EACH(index, most)                 \
    if (index < (count))
#define EACH_DENSE(index, count) EACH_OF(index, count, DENSE_TILES)

// Output tiles that a layer sums at once when it streams its input from memory.
#define STREAMED_TILES 8
#define EACH_TURN(turn, tiles)                                    \
  EACH(turn, (DENSE_TILES + STREAMED_TILES - 1) / STREAMED_TILES) \
    if (turn * STREAMED_TILES < (tiles))

INLINE Tile relu(Sums sums) {
  EACH(i, 8) sums.at[i] = sums.at[i] < 0.0f ? (Real)0.0f : sums.at[i];
  return rounded(sums);
}

// Passes the gradient where the ReLU's output, `activated`, is above zero.
INLINE Tile relu_backward(Sums gradient, Tile activated) {
  const Sums values = widened(activated);
  EACH(i, 8) gradient.at[i] = values.at[i] > 0.0f ? gradient.at[i] : (Real)0.0f;
  return rounded(gradient);
}

INLINE Sums dense_output(const Activations* input, Dense layer, int n, Packed packed) {
  const Packed own = packed_from(packed, n, n);
  Sums sums = repeated(load_columns(own.vectors, layer.bias));
  EACH_DENSE(k, layer.inputs)
    multiply_add(&sums, input->at[k], load_weights(own.forward, layer.matrix + k * layer.outputs));
  return sums;
}

INLINE void save_activations(global uint4* record, int place, const Activations* values, int tiles) {
  EACH_DENSE(k, tiles) store_tile(record, place + k, values->at[k]);
}

// A layer and its ReLU, in place.
INLINE void dense_relu(Activations* values, Dense layer, Packed packed, global uint4* record, int saves) {
  if (saves) save_activations(record, layer.saved_input, values, layer.inputs);
  Activations result;
  EACH_DENSE(n, layer.outputs) result.at[n] = relu(dense_output(values, layer, n, packed));
  EACH_DENSE(n, layer.outputs) values->at[n] = result.at[n];
}

// The gradient of a layer's input tile k.
INLINE Sums dense_input_gradient(const Activations* gradient, Dense layer, int k, Packed packed) {
  Sums sums = zero_sums();
  EACH_DENSE(n, layer.outputs)
    multiply_add(&sums, gradient->at[n], load_weights(packed.backward, layer.matrix + k * layer.outputs + n));
  return sums;
}

// Back through a layer and the ReLU before it, in place.
INLINE void dense_relu_backward(Activations* gradient, Dense layer, Packed packed, global uint4* record) {
  Activations result;
  EACH_DENSE(k, layer.inputs) {
    result.at[k] =
        relu_backward(dense_input_gradient(gradient, layer, k, packed), load_tile(record, layer.saved_input + k));
  }
  save_activations(record, layer.saved_gradient, gradient, layer.outputs);
  EACH_DENSE(k, layer.inputs) gradient->at[k] = result.at[k];
}

INLINE Tile read_input(FloatRows rows, int tile) {
  return rounded(read_floats(rows.values, rows.starts, tile, rows.count, rows.alignment));
}

// A first layer and its ReLU, for an input of any length.
INLINE void streamed_relu(Activations* result, FloatRows input, Dense layer, Packed packed, global uint4* record,
                          int saves) {
  EACH_TURN(turn, layer.outputs) {
    const int first = turn * STREAMED_TILES, count = layer.outputs - first;
    Sums sums[STREAMED_TILES];
    EACH_OF(n, count, STREAMED_TILES) sums[n] = repeated(load_columns(packed.vectors, layer.bias + first + n));
    PIPELINE(k, layer.inputs) {
      const Tile tile = read_input(input, k);
      global const uint4* weights = packed.forward + 32 * k * layer.outputs;
      EACH_OF(n, count, STREAMED_TILES) multiply_add(&sums[n], tile, load_weights(weights, layer.matrix + first + n));
      if (saves && turn == 0) store_tile(record + 32 * k, layer.saved_input, tile);
    }
    EACH_OF(n, count, STREAMED_TILES)
      if (first + n < DENSE_TILES) result->at[first + n] = relu(sums[n]);
  }
}

// Back through a last layer and the ReLU before it, for an output of any length.
INLINE void streamed_relu_backward(Activations* result, FloatRows gradient, Dense layer, Packed packed,
                                   global uint4* record) {
  EACH_TURN(turn, layer.inputs) {
    const int first = turn * STREAMED_TILES, count = layer.inputs - first;
    Sums sums[STREAMED_TILES];
    EACH_OF(k, count, STREAMED_TILES) sums[k] = zero_sums();
    PIPELINE(n, layer.outputs) {
      const Tile tile = read_input(gradient, n);
      global const uint4* weights = packed.backward + 32 * n;
      EACH_OF(k, count, STREAMED_TILES)
        multiply_add(&sums[k], tile, load_weights(weights, layer.matrix + (first + k) * layer.outputs));
      if (turn == 0) store_tile(record + 32 * n, layer.saved_gradient, tile);
    }
    EACH_OF(k, count, STREAMED_TILES)
      if (first + k < DENSE_TILES)
        result->at[first + k] = relu_backward(sums[k], load_tile(record, layer.saved_input + first + k));
  }
}
