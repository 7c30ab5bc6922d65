// The residual stream of ROW_TILES x 16 rows, which a warp keeps in registers, and products into and out of it.
// Columns past WIDTH are padding, with zero weights, gains and biases.
#include "nn/tensor_core/weights.cl"

typedef struct {
  Sums at[ROW_TILES][WIDTH_TILES];
} Stream;

typedef struct {
  Tile at[ROW_TILES][WIDTH_TILES];
} RoundedStream;

// 16 columns of the same rows.
typedef struct {
  Sums at[ROW_TILES];
} Slice;

typedef struct {
  Tile at[ROW_TILES];
} RoundedSlice;

// The weights between the stream and one slice.
typedef struct {
  Tile at[WIDTH_TILES];
} WeightRow;

#define EACH_STREAM_TILE(m, w) \
  EACH(w, WIDTH_TILES)         \
    EACH(m, ROW_TILES)

// What the backward pass and the weights' gradients need is saved in a record of RECORD_TILES for each 16 rows.
// `tiles` points into the record of the warp's first rows.
typedef struct {
  global uint4* tiles;
  int wanted;
} Record;

INLINE Record record_from(Record record, int tile) {
  const Record later = {record.tiles + 32 * tile, record.wanted};
  return later;
}

INLINE void save_slice(Record record, int place, RoundedSlice slice) {
  if (record.wanted)
    EACH(m, ROW_TILES) store_tile(record.tiles, place + m * RECORD_TILES, slice.at[m]);
}

INLINE void save_stream(Record record, int place, const RoundedStream* stream) {
  EACH_STREAM_TILE(m, w) store_tile(record.tiles, place + w + m * RECORD_TILES, stream->at[m][w]);
}

INLINE void load_stream(RoundedStream* stream, Record record, int place) {
  EACH_STREAM_TILE(m, w) stream->at[m][w] = load_tile(record.tiles, place + w + m * RECORD_TILES);
}

PRIMITIVE WeightRow load_weight_row(Packed packed, int matrix, int slice) {
  WeightRow row;
  EACH(w, WIDTH_TILES) row.at[w] = load_weights(packed_from(packed, WIDTH_TILES * slice, 0), matrix + w);
  return row;
}

// For the backward pass.
PRIMITIVE WeightRow load_transposed_row(Packed packed, int matrix, int slice) {
  WeightRow row;
  EACH(w, WIDTH_TILES) row.at[w] = load_transposed_weights(packed_from(packed, WIDTH_TILES * slice, 0), matrix + w);
  return row;
}

INLINE Columns no_bias(void) {
  Columns columns;
  EACH(c, 4) columns.at[c] = 0.0f;
  return columns;
}

PRIMITIVE Slice project(const RoundedStream* stream, WeightRow weights, Columns bias) {
  Slice slice;
  EACH(m, ROW_TILES) slice.at[m] = repeated(bias);
  EACH_STREAM_TILE(m, w) multiply_add(&slice.at[m], stream->at[m][w], weights.at[w]);
  return slice;
}

INLINE RoundedSlice rounded_slice(Slice slice) {
  RoundedSlice result;
  EACH(m, ROW_TILES) result.at[m] = rounded(slice.at[m]);
  return result;
}

PRIMITIVE void add_product(Stream* stream, RoundedSlice slice, WeightRow weights) {
  EACH_STREAM_TILE(m, w) multiply_add(&stream->at[m][w], slice.at[m], weights.at[w]);
}

// The stream is first multiplied by `scale`.
INLINE void add_bias(Stream* stream, float scale, Packed packed, int first) {
  EACH(w, WIDTH_TILES) {
    const Columns bias = load_columns(packed, first + w);
    EACH(m, ROW_TILES)
      EACH(i, 8) stream->at[m][w].at[i] = stream->at[m][w].at[i] * scale + bias.at[COLUMN_OF(i)];
  }
}

INLINE void clear_stream(Stream* stream) {
  EACH_STREAM_TILE(m, w) stream->at[m][w] = zero_sums();
}
