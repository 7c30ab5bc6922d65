// The end of the encoder and the head, for 16 rows a warp. Online and frozen rows have work-groups of their own.
#include "nn/tensor_core/encoding.cl"

#if BLOCKS > 0
#define FIRST_BACKWARD_MATRIX TRUNK_MATRIX_TILES
#else
#define TRUNK_MATRIX_TILES 0
#define FIRST_BACKWARD_MATRIX (mlp_first().inputs * mlp_first().outputs)
#endif
#define ONLINE_TILES ((ONLINE_ROWS + 16 * WARPS - 1) / (16 * WARPS) * WARPS)

INLINE Record row_record(global uint4* saved, size_t agent, int tile, int wanted) {
  const Record record = {saved + 32 * (agent * AGENT_SAVED_TILES + ROW_RECORDS + (wanted ? tile : 0) * RECORD_TILES),
                         wanted};
  return record;
}

INLINE global uint4* head_record(global uint4* saved, size_t agent, int tile, int variant) {
  return saved + 32 * (agent * AGENT_SAVED_TILES + HEAD_RECORDS + (tile * VARIANTS + variant) * HEAD_RECORD_TILES);
}

#define LAYER(layer) layer
INLINE Dense head_first(void) { return HEAD_FIRST; }
INLINE Dense head_last(void) { return HEAD_LAST; }
#undef LAYER

#define STAGE_PITCH 48

// Rows of outputs have any length and alignment, so they pass through local memory, 32 columns at a time, to be
// written in runs.
INLINE void write_outputs(global float* outputs, int rows, const Activations* hidden, Packed packed,
                          local float4* stage) {
  const Dense layer = head_last();
  LOOP(pair, (layer.outputs + 1) / 2) {
    EACH(n, 2) {
      const Sums sums = dense_output(hidden, layer, min(2 * pair + n, layer.outputs - 1), packed);
      EACH(row, 2)
        EACH_LANE stage[((lane >> 2) + 8 * row) * (STAGE_PITCH / 4) + 4 * n + (lane & 3)] = OWN_FLOATS(sums, row);
    }
    await_lanes();
    EACH(row, 16) EACH_LANE if (row < rows && 32 * pair + lane < OUTPUTS) {
        outputs[row * VARIANTS * OUTPUTS + 32 * pair + lane] = ((local const float*)stage)[row * STAGE_PITCH + lane];
      }
    await_lanes();
  }
}

kernel __attribute__((reqd_work_group_size(WARPS * WARP_ITEMS, 1, 1))) void head_forward(
    global const uint4* restrict matrices, global const uint4* restrict vectors, global const float* restrict input,
    global const int* restrict window_ends, global const float* restrict side_inputs, global float* restrict outputs,
    global uint4* restrict saved) {
  local float4 stages[WARPS][16 * STAGE_PITCH / 4];
  const size_t agent = get_group_id(1);
  const int tile = get_group_id(0) * WARPS + warp_index(), frozen = tile >= ONLINE_TILES;
  const RowRange rows = {frozen ? ONLINE_ROWS + 16 * (tile - ONLINE_TILES) : 16 * tile,
                         frozen ? ALL_ROWS : ONLINE_ROWS};
  const Packed packed = packed_for(matrices, vectors, agent, frozen);
  warm_cache(packed.vectors, 4 * VECTOR_TILES);
  warm_cache(packed.forward + 32 * TRUNK_MATRIX_TILES, 32 * (MATRIX_TILES - TRUNK_MATRIX_TILES));
  if (rows.first >= rows.end) return;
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
#define LAYER(layer) dense_relu(&values, layer, packed, record, saves);
    HEAD_FIRST HEAD_LATER
#undef LAYER
        if (saves) save_activations(record, head_last().saved_input, &values, head_last().inputs);
    write_outputs(outputs + (first_row + rows.first * VARIANTS) * OUTPUTS, rows.end - rows.first, &values, packed,
                  stages[warp_index()]);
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
  const Packed packed = packed_for(matrices, vectors, agent, 0);
  warm_cache(packed.backward + 32 * FIRST_BACKWARD_MATRIX, 32 * (MATRIX_TILES - FIRST_BACKWARD_MATRIX));
  if (rows.first >= rows.end) return;

  Stream encoding_gradient;
  clear_stream(&encoding_gradient);
  LOOP(variant, VARIANTS) {
    global uint4* record = head_record(saved, agent, tile, variant);
    const FloatRows given = {output_gradients + (agent * TRAINED_ROWS * VARIANTS + variant) * OUTPUTS,
                             rows_between(rows.first, rows.end, VARIANTS * OUTPUTS), OUTPUTS, OUTPUTS};
    Activations gradient;
    streamed_relu_backward(&gradient, given, head_last(), packed, record);
#define LAYER(layer) dense_relu_backward(&gradient, layer, packed, record);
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
