// The mlp encoder, for head.cl. MLP_LAYERS lists its MLP_COUNT layers.
#include "nn/tensor_core/float_rows.cl"
#include "nn/tensor_core/relu.cl"

INLINE void encode(Panels panels, global const float* series, global const int* window_ends, size_t agent,
                   RowRange rows, Packed packed, Records records) {
  const Dense layers[] = {MLP_LAYERS};
  FloatRows windows;
  find_rows(&windows, series, rows, 1, WINDOW * FEATURES);
  EACH(i, WARP_ROWS) {
    const int row = windows.starts[i], end = window_ends[agent * ALL_ROWS + max(row, 0)];
    windows.starts[i] = row < 0 ? -1 : (end - (WINDOW - 1)) * FEATURES;
  }
  LOOP(turn, TURNS(layers[0].outputs)) {
    const PanelSums sums = stream_through_layer(&windows, panels.wide, layers[0], FORWARD, turn, packed, records);
    const int n = turn * WARPS + warp_index();
    if (n < layers[0].outputs) put_relu(MLP_COUNT == 1 ? panels.encoding : panels.narrow, n, sums);
  }
  await_group();
  EACH(i, MLP_COUNT - 1) {
    dense_relu(i + 2 == MLP_COUNT ? panels.encoding : panel_number(panels, i + 1), panel_number(panels, i),
               layers[i + 1], packed, records);
  }
}

// From the encoding's gradient, in fp32. The encoding is the first thing in the head's records.
INLINE void encode_backward(Panels panels, Records head, global float* handoffs, RowRange rows, Packed packed,
                            Records records) {
  const Dense layers[] = {MLP_LAYERS};
  EACH_OWN_TILE(w, WIDTH_TILES) {
    PanelSums gradient;
    EACH(m, PANEL_ROWS) gradient.at[m] = panel_sums(panels.encoding, w, m);
    put_relu_gradient(panels.narrow, w, gradient, head, 0);
  }
  await_group();
  EACH(i, MLP_COUNT - 1) {
    dense_relu_backward(panel_number(panels, i + 1), panel_number(panels, i), layers[MLP_COUNT - 1 - i], packed,
                        records);
  }
  save_panel(records, layers[0].saved_gradient, panel_number(panels, MLP_COUNT - 1), layers[0].outputs);
}
