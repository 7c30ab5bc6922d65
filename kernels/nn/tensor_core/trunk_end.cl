// The attention encoder after the trunk, for head.cl: the last block's output layer and feed-forward, and the final
// norm, on one row a window. Warp m keeps the stream of row tile m, and all warps share the layers.
#include "nn/tensor_core/dropout.cl"
#include "nn/tensor_core/float_rows.cl"
#include "nn/tensor_core/gelu.cl"
#include "nn/tensor_core/norm.cl"

INLINE Record own_record(Records records, int place) {
  const Record record = {records.tiles + 32 * (warp_index() * records.step + place), warp_index() < records.count};
  return record;
}

INLINE Mask own_mask(Packed packed, int layer, RowRange rows) {
  return mask_of(packed, layer, rows.first + 16 * warp_index(), TRAINED_ROWS);
}

// Adds a branch, in fp32, to the stream and leaves that normalised in `result`.
INLINE void add_and_normalise(Panel result, Stream* stream, Panel branch, Mask mask, Packed packed, int vector,
                              Record record) {
  const int m = warp_index();
  await_group();
  if (m < PANEL_ROWS) {
    EACH(w, WIDTH_TILES) {
      const Sums part = masked(panel_sums(branch, w, m), mask, 0, w);
      EACH(i, 8) stream->at[0][w].at[i] += part.at[i];
    }
    RoundedStream normalised;
    normalise(&normalised, stream, packed, vector, record);
    EACH(w, WIDTH_TILES) put_tile(result, w, m, normalised.at[0][w]);
  }
  await_group();
}

INLINE void encode(Panels panels, global const float* handoffs, global const int* window_ends, size_t agent,
                   RowRange rows, Packed packed, Records records) {
  const Dense output = END_OUTPUT, up = END_UP, down = END_DOWN;
  handoffs += agent * ALL_ROWS * HANDOFF_FLOATS;
  Stream stream;
  const RowStarts own = tile_rows(rows, min(warp_index(), PANEL_ROWS - 1), HANDOFF_FLOATS);
  EACH(w, WIDTH_TILES) stream.at[0][w] = read_floats(handoffs, own, w, HANDOFF_FLOATS, 4);
  FloatRows mixed;
  find_rows(&mixed, handoffs + 16 * WIDTH_TILES, rows, HANDOFF_FLOATS, 16 * MIXED_TILES);
  const PanelSums attended = stream_through_layer(&mixed, panels.wide, output, FORWARD, 0, packed, records);
  if (warp_index() < WIDTH_TILES) put_sums(panels.narrow, warp_index(), &attended);
  add_and_normalise(panels.encoding, &stream, panels.narrow, own_mask(packed, ATTENTION_MASK(BLOCKS - 1), rows), packed,
                    END_NORM, own_record(records, up.saved_input));

  EACH_OWN_TILE(n, HIDDEN_TILES) {
    PanelSums hidden = through_layer(panels.encoding, up, FORWARD, n, packed);
    EACH(m, PANEL_ROWS) {
      Sums slope;
      EACH(i, 8) slope.at[i] = 1.0f;
      gelu_backward(&hidden.at[m], &slope);
      put_tile(panels.wide, n, m, rounded(hidden.at[m]));
      save_tile(records, down.saved_input + n, m, rounded(hidden.at[m]));
      save_tile(records, SAVED_SLOPES + n, m, rounded(slope));
    }
  }
  await_group();
  EACH_OWN_TILE(w, WIDTH_TILES) {
    const PanelSums branch = through_layer(panels.wide, down, FORWARD, w, packed);
    put_sums(panels.narrow, w, &branch);
  }
  add_and_normalise(panels.encoding, &stream, panels.narrow, own_mask(packed, FEED_FORWARD_MASK(BLOCKS - 1), rows),
                    packed, FINAL_NORM, own_record(records, SAVED_FINAL_NORM));
}

// Adds to the stream's gradient what comes back through a norm from `branch`, in fp32, and leaves it in `result`,
// masked for the branch before.
INLINE void add_norm_gradient(Panel result, RoundedStream* gradient, Panel branch, Mask mask, Packed packed, int vector,
                              Record record) {
  const int m = warp_index();
  if (record.wanted) {
    SavedNorm saved;
    load_norm(&saved, record);
    Stream sums;
    EACH(w, WIDTH_TILES) sums.at[0][w] = panel_sums(branch, w, m);
    normalise_backward(gradient, &sums, &saved, packed, vector, record);
  }
  if (m < PANEL_ROWS)
    EACH(w, WIDTH_TILES)
      put_tile(result, w, m, DROPOUT ? rounded(masked(widened(gradient->at[0][w]), mask, 0, w)) : gradient->at[0][w]);
  await_group();
}

// From the encoding's gradient, in fp32, to those of the agent's handoffs.
INLINE void encode_backward(Panels panels, Records head, global float* handoffs, RowRange rows, Packed packed,
                            Records records) {
  const Dense output = END_OUTPUT, up = END_UP, down = END_DOWN;
  RoundedStream gradient;
  EACH(w, WIDTH_TILES) gradient.at[0][w] = zero_tile();
  add_norm_gradient(panels.narrow, &gradient, panels.encoding, own_mask(packed, FEED_FORWARD_MASK(BLOCKS - 1), rows),
                    packed, FINAL_NORM, own_record(records, SAVED_FINAL_NORM));

  EACH_OWN_TILE(n, HIDDEN_TILES) {
    Tile slopes[PANEL_ROWS];
    EACH(m, PANEL_ROWS) slopes[m] = saved_tile(records, SAVED_SLOPES + n, m);
    PanelSums hidden = through_layer(panels.narrow, down, BACKWARD, n, packed);
    EACH(m, PANEL_ROWS) {
      const Sums slope = widened(slopes[m]);
      EACH(i, 8) hidden.at[m].at[i] *= slope.at[i];
      put_tile(panels.wide, n, m, rounded(hidden.at[m]));
      save_tile(records, up.saved_gradient + n, m, rounded(hidden.at[m]));
    }
  }
  save_panel(records, down.saved_gradient, panels.narrow, WIDTH_TILES);
  await_group();
  EACH_OWN_TILE(w, WIDTH_TILES) {
    const PanelSums branch = through_layer(panels.wide, up, BACKWARD, w, packed);
    put_sums(panels.encoding, w, &branch);
  }
  await_group();
  add_norm_gradient(panels.narrow, &gradient, panels.encoding, own_mask(packed, ATTENTION_MASK(BLOCKS - 1), rows),
                    packed, END_NORM, own_record(records, up.saved_input));

  EACH_OWN_TILE(k, MIXED_TILES) {
    const PanelSums mixed = through_layer(panels.narrow, output, BACKWARD, k, packed);
    EACH(m, PANEL_ROWS) write_floats(handoffs, tile_rows(rows, m, HANDOFF_FLOATS), WIDTH_TILES + k, mixed.at[m]);
  }
  if (warp_index() < PANEL_ROWS)
    EACH(w, WIDTH_TILES)
      write_floats(handoffs, tile_rows(rows, warp_index(), HANDOFF_FLOATS), w, widened(gradient.at[0][w]));
  save_panel(records, output.saved_gradient, panels.narrow, WIDTH_TILES);
}
