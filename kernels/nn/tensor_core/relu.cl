// Dense layers with a ReLU after each. The group calls those that end in await_group together.
#include "nn/tensor_core/dense.cl"

INLINE void put_relu(Panel panel, int n, PanelSums sums) {
  EACH(m, PANEL_ROWS) {
    Tile tile;
    EACH(j, 4) tile.at[j] = round_positive_pair(sums.at[m].at[2 * j], sums.at[m].at[2 * j + 1]);
    put_tile(panel, n, m, tile);
  }
}

// Passes the gradient where the ReLU's output, which is saved at `place`, is above zero.
INLINE void put_relu_gradient(Panel panel, int k, PanelSums gradient, Records records, int place) {
  Tile activated[PANEL_ROWS];
  EACH(m, PANEL_ROWS) activated[m] = saved_tile(records, place + k, m);
  EACH(m, PANEL_ROWS) {
    const Sums values = widened(activated[m]);
    EACH(i, 8) gradient.at[m].at[i] = values.at[i] > 0.0f ? gradient.at[m].at[i] : (Real)0.0f;
    put_tile(panel, k, m, rounded(gradient.at[m]));
  }
}

// The panels take turns: number 0 is `narrow`.
INLINE Panel panel_number(Panels panels, int number) { return number % 2 == 0 ? panels.narrow : panels.wide; }

INLINE void dense_relu(Panel output, Panel input, Dense layer, Packed packed, Records records) {
  EACH_OWN_TILE(n, layer.outputs) put_relu(output, n, through_layer(input, layer, FORWARD, n, packed));
  save_panel(records, layer.saved_input, input, layer.inputs);
  await_group();
}

// Back through a layer and the ReLU before it.
INLINE void dense_relu_backward(Panel result, Panel gradient, Dense layer, Packed packed, Records records) {
  EACH_OWN_TILE(k, layer.inputs)
    put_relu_gradient(result, k, through_layer(gradient, layer, BACKWARD, k, packed), records, layer.saved_input);
  save_panel(records, layer.saved_gradient, gradient, layer.outputs);
  await_group();
}
