// The head, and the part of the encoder that has one row a window. HEAD_LAYERS lists the head's HEAD_COUNT layers.
// Online and frozen rows have work-groups of their own.
#include "nn/tensor_core/float_rows.cl"
#include "nn/tensor_core/relu.cl"
#if BLOCKS > 0
#include "nn/tensor_core/trunk_end.cl"
#else
#include "nn/tensor_core/mlp.cl"
#endif

#define GROUP_ROWS (16 * PANEL_ROWS)
#define ONLINE_GROUPS ((ONLINE_ROWS + GROUP_ROWS - 1) / GROUP_ROWS)

#define DECLARE_PANELS()                                                                  \
  LOCAL_TILES narrow[32 * PANEL_ROWS * NARROW_TILES], wide[32 * PANEL_ROWS * WIDE_TILES]; \
  LOCAL_TILES encoding[32 * PANEL_ROWS * ENCODING_TILES];                                 \
  const Panels panels = {narrow, wide, encoding}

// `first` is where the agent's records of this kind start.
INLINE Records group_records(global uint4* saved, size_t agent, int first, int step) {
  const int tile = get_group_id(0) * PANEL_ROWS, count = min((TRAINED_ROWS + 15) / 16 - tile, PANEL_ROWS);
  const Records records = {saved + 32 * (agent * AGENT_SAVED_TILES + first + (count > 0 ? tile : 0) * step), step,
                           TRAINED_ROWS > 0 ? count : 0};
  return records;
}

INLINE Records head_records(global uint4* saved, size_t agent, int variant) {
  return group_records(saved, agent, HEAD_RECORDS + variant * HEAD_RECORD_TILES, VARIANTS * HEAD_RECORD_TILES);
}

#if !BACKWARD_PASS
// Rows of outputs have any length and alignment, so each tile passes through `spare` to be written in runs.
INLINE void write_outputs(global float* outputs, int rows, Panel hidden, Panel spare, Dense layer, Packed packed) {
  local float4* stage = (local float4*)spare + 64 * warp_index();
  EACH_OWN_TILE(n, layer.outputs) {
    const PanelSums sums = through_layer(hidden, layer, FORWARD, n, packed);
    EACH(m, PANEL_ROWS) {
      EACH(row, 2) EACH_LANE stage[32 * row + lane] = OWN_FLOATS(sums.at[m], row);
      await_lanes();
      EACH(pair, 8) EACH_LANE {
          const int row = 16 * m + 2 * pair + (lane >> 4), column = 16 * n + (lane & 15);
          const float value = ((local const float*)stage)[32 * pair + lane];
          if (row < rows && column < OUTPUTS) outputs[row * VARIANTS * OUTPUTS + column] = value;
        }
      await_lanes();
    }
  }
}

// `input` is the trunk's handoffs, or the series.
kernel __attribute__((reqd_work_group_size(WARPS * WARP_ITEMS, 1, 1))) void head_forward(
    global const uint4* restrict matrices, global const uint4* restrict vectors, global const float* restrict input,
    global const int* restrict window_ends, global const float* restrict side_inputs, global float* restrict outputs,
    global uint4* restrict saved) {
  DECLARE_PANELS();
  const Dense layers[] = {HEAD_LAYERS}, last = layers[HEAD_COUNT - 1];
  const size_t agent = get_group_id(1);
  const int group = get_group_id(0), frozen = group >= ONLINE_GROUPS;
  const RowRange rows = {frozen ? ONLINE_ROWS + GROUP_ROWS * (group - ONLINE_GROUPS) : GROUP_ROWS * group,
                         frozen ? ALL_ROWS : ONLINE_ROWS};
  const Packed packed = packed_for(matrices, vectors, agent, frozen);

  encode(panels, input, window_ends, agent, rows, packed, group_records(saved, agent, ROW_RECORDS, RECORD_TILES));
  LOOP(variant, VARIANTS) {
    const size_t first_row = agent * ALL_ROWS * VARIANTS + variant;
    const Records records = head_records(saved, agent, variant);
    EACH_OWN_TILE(m, PANEL_ROWS)
      LOOP(k, layers[0].inputs - WIDTH_TILES) {
        const RowStarts starts = tile_rows(rows, m, VARIANTS * SIDE_INPUTS);
        const Sums sides = read_floats(side_inputs + first_row * SIDE_INPUTS, starts, k, SIDE_INPUTS, SIDE_INPUTS);
        put_tile(panels.encoding, WIDTH_TILES + k, m, rounded(sides));
      }
    await_group();
    EACH(i, HEAD_COUNT - 1)
      dense_relu(panel_number(panels, i), i == 0 ? panels.encoding : panel_number(panels, i - 1), layers[i], packed,
                 records);
    const Panel hidden = panel_number(panels, HEAD_COUNT - 2);
    write_outputs(outputs + (first_row + rows.first * VARIANTS) * OUTPUTS, rows.end - rows.first, hidden,
                  panel_number(panels, HEAD_COUNT - 1), last, packed);
    save_panel(records, last.saved_input, hidden, last.inputs);
  }
}
#else
// Rows of the last tile that are not trained get zero gradients.
kernel __attribute__((reqd_work_group_size(WARPS * WARP_ITEMS, 1, 1))) void head_backward(
    global const uint4* restrict matrices, global const uint4* restrict vectors,
    global const float* restrict output_gradients, global float* restrict handoffs, global uint4* restrict saved) {
  DECLARE_PANELS();
  const Dense layers[] = {HEAD_LAYERS}, first = layers[0], last = layers[HEAD_COUNT - 1];
  const size_t agent = get_group_id(1);
  const RowRange rows = {GROUP_ROWS * get_group_id(0), TRAINED_ROWS};
  const Packed packed = packed_for(matrices, vectors, agent, 0);

  LOOP(variant, VARIANTS) {
    const Records records = head_records(saved, agent, variant);
    FloatRows given;
    find_rows(&given, output_gradients + (agent * TRAINED_ROWS * VARIANTS + variant) * OUTPUTS, rows,
              VARIANTS * OUTPUTS, OUTPUTS);
    LOOP(turn, TURNS(last.inputs)) {
      const PanelSums sums = stream_through_layer(&given, panels.wide, last, BACKWARD, turn, packed, records);
      const int k = turn * WARPS + warp_index();
      if (k < last.inputs) put_relu_gradient(panels.narrow, k, sums, records, last.saved_input);
    }
    await_group();
    EACH(i, HEAD_COUNT - 2)
      dense_relu_backward(panel_number(panels, i + 1), panel_number(panels, i), layers[HEAD_COUNT - 2 - i], packed,
                          records);

    // The variants' gradients of the encoding add up in fp32.
    const Panel gradient = panel_number(panels, HEAD_COUNT - 2);
    EACH_OWN_TILE(w, WIDTH_TILES) {
      PanelSums sums;
      EACH(m, PANEL_ROWS) sums.at[m] = variant == 0 ? zero_sums() : panel_sums(panels.encoding, w, m);
      add_products(&sums, gradient, first, BACKWARD, w, packed);
      put_sums(panels.encoding, w, &sums);
    }
    save_panel(records, first.saved_gradient, gradient, first.outputs);
    await_group();
  }
  encode_backward(panels, head_records(saved, agent, 0), handoffs + agent * TRAINED_ROWS * HANDOFF_FLOATS, rows, packed,
                  group_records(saved, agent, ROW_RECORDS, RECORD_TILES));
}
#endif
