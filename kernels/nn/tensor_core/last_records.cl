// What the weights' gradients need of the last block's attention. With one query, each is a sum of one outer product a
// window and head, so a window fills one row of the tiles in the rows' record:
//   queries  the normalised last step, times the query's gradient
//   keys     the gradient of a head's probe, times its query
//   values   a head's pooled steps, times the gradient of its result
#include "nn/tensor_core/heads.cl"

// A row's start in its record's first tile. Each float is the bits of a pair in bf16.
typedef global float* RowRecord;

INLINE RowRecord row_record(global uint4* saved, size_t agent, int row) {
  global uint4* tiles = saved + 32 * (agent * AGENT_SAVED_TILES + ROW_RECORDS + row / 16 * ROW_RECORD_TILES);
  return (global float*)tiles + 4 * (row % 16);
}

// Saves `wide`, [width][heads] transposed, as a whole width for each of `count` heads.
PRIMITIVE void save_wide(RowRecord record, int place, const Heads wide[WIDTH_TILES], int count) {
  EACH_LANE {
    global float* words = record + 128 * (place + (lane >> 2) * WIDTH_TILES) + (lane & 3);
    EACH(w, WIDTH_TILES)
      EACH(j, 2) store_if((lane >> 2) < count, words + 128 * w + 64 * j, as_float(OWN(wide[w].at[j])));
  }
}

INLINE void save_pass_heads(RowRecord record, int place, int first, const Heads wide[WIDTH_TILES]) {
  const int head = first * GROUP_HEADS / KEY_TILES;
  save_wide(record, place + head * WIDTH_TILES, wide, min(PASS_SLICES * GROUP_HEADS / KEY_TILES, HEADS - head));
}

// Saves each value of a pass's slices from the column of its own head. The other columns hold zeros, so that slices of
// different heads merge into one store.
PRIMITIVE void save_own(RowRecord record, int part, int first, const Heads slices[PASS_SLICES]) {
  EACH(tile, KEY_TILES) {
    Heads merged = no_heads();
    EACH_PASS_SLICE(k, first)
      if (k % KEY_TILES == tile)
        EACH(j, 2) merged.at[j] |= slices[k].at[j];
    merged = transposed_heads(merged);
    EACH(j, 2) EACH_LANE {
        const int head = lane >> 2, k = head / GROUP_HEADS * KEY_TILES + tile;
        const int place = SAVED_PARTS_GRADIENT + part * MIXED_TILES + first + k;
        store_if(k < min(PASS_SLICES, MIXED_TILES - first) && head == own_head(k, j),
                 record + 128 * place + 64 * j + (lane & 3), as_float(OWN(merged.at[j])));
      }
  }
}
