// The end of the encoder and the head, for 16 rows a warp. Online and frozen rows start tiles of their own.
#include "nn/tensor_core/encoding.cl"

#define ONLINE_TILES ((ONLINE_ROWS + 15) / 16)

INLINE Record row_record(global uint4* saved, size_t agent, int tile, int wanted) {
  const Record record = {saved + 32 * (agent * AGENT_SAVED_TILES + ROW_RECORDS + (wanted ? tile : 0) * RECORD_TILES),
                         wanted};
  return record;
}

INLINE global uint4* head_record(global uint4* saved, size_t agent, int tile, int variant) {
  return saved + 32 * (agent * AGENT_SAVED_TILES + HEAD_RECORDS + (tile * VARIANTS + variant) * HEAD_RECORD_TILES);
}

#define LAYER(...) \
  (Dense) { __VA_ARGS__ }
INLINE Dense head_first(void) { return HEAD_FIRST; }
INLINE Dense head_last(void) { return HEAD_LAST; }
#undef LAYER

kernel __attribute__((reqd_work_group_size(WARPS * WARP_ITEMS, 1, 1))) void head_forward(
    global const uint4* restrict matrices, global const uint4* restrict vectors, global const float* restrict input,
    global const int* restrict window_ends, global const float* restrict side_inputs, global float* restrict outputs,
    global uint4* restrict saved) {
  const size_t agent = get_group_id(1);
  const int tile = get_group_id(0) * WARPS + warp_index(), frozen = tile >= ONLINE_TILES;
  const RowRange rows = {frozen ? ONLINE_ROWS + 16 * (tile - ONLINE_TILES) : 16 * tile,
                         frozen ? ALL_ROWS : ONLINE_ROWS};
  if (rows.first >= rows.end) return;
  const Packed packed = packed_for(matrices, vectors, agent, frozen);
  const int saves = rows.first < TRAINED_ROWS;

  RoundedStream encoding;
  encode(&encoding, input, window_ends, agent, rows, packed, row_record(saved, agent, tile, saves));
  LOOP(variant, VARIANTS) {
    const size_t first_row = agent * ALL_ROWS * VARIANTS + variant;
    global uint4* record = head_record(saved, agent, saves ? tile : 0, variant);
    const FloatRows sides = {side_inputs + first_row * SIDE_INPUTS,
                             rows_between(rows.first, rows.end, VARIANTS * SIDE_INPUTS), SIDE_INPUTS, SIDE_INPUTS};
    Activations values;
    EACH(k, head_first().inputs)
    values.at[k] = k < WIDTH_TILES ? encoding.at[0][k] : read_input(sides, k - WIDTH_TILES);
#define LAYER(...) dense_relu(&values, (Dense){__VA_ARGS__}, packed, record, saves);
    HEAD_FIRST HEAD_LATER
#undef LAYER
        if (saves) save_activations(record, head_last().saved_input, &values, head_last().inputs);
    const RowStarts starts = rows_between(rows.first, rows.end, VARIANTS * OUTPUTS);
    PIPELINE(n, head_last().outputs) {
      write_floats(outputs + first_row * OUTPUTS, starts, n, OUTPUTS, dense_output(&values, head_last(), n, packed));
    }
  }
}

#if TRAINED_ROWS > 0
// Rows of the last tile that are not trained get zero gradients.
kernel __attribute__((reqd_work_group_size(WARPS * WARP_ITEMS, 1, 1))) void head_backward(
    global const uint4* restrict matrices, global const uint4* restrict vectors,
    global const float* restrict output_gradients, global float* restrict handoffs, global uint4* restrict saved) {
  const size_t agent = get_group_id(1);
  const int tile = get_group_id(0) * WARPS + warp_index();
  const RowRange rows = {16 * tile, TRAINED_ROWS};
  if (rows.first >= rows.end) return;
  const Packed packed = packed_for(matrices, vectors, agent, 0);

  Stream encoding_gradient;
  clear_stream(&encoding_gradient);
  LOOP(variant, VARIANTS) {
    global uint4* record = head_record(saved, agent, tile, variant);
    const FloatRows given = {output_gradients + (agent * TRAINED_ROWS * VARIANTS + variant) * OUTPUTS,
                             rows_between(rows.first, rows.end, VARIANTS * OUTPUTS), OUTPUTS, OUTPUTS};
    Activations gradient;
    streamed_relu_backward(&gradient, given, head_last(), packed, record);
#define LAYER(...) dense_relu_backward(&gradient, (Dense){__VA_ARGS__}, packed, record);
    HEAD_LATER_REVERSED
#undef LAYER
    save_activations(record, head_first().saved_gradient, &gradient, head_first().outputs);
    EACH(w, WIDTH_TILES) {
      const Sums part = dense_input_gradient(&gradient, head_first(), w, packed);
      EACH(i, 8) encoding_gradient.at[0][w].at[i] += part.at[i];
    }
  }
  encode_backward(&encoding_gradient, head_record(saved, agent, tile, 0) + 32 * head_first().saved_input,
                  handoffs + agent * TRAINED_ROWS * HANDOFF_FLOATS, rows, packed, row_record(saved, agent, tile, 1));
}
#endif
