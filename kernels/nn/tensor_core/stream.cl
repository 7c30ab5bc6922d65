// The residual stream of ROW_TILES x 16 rows, which a warp keeps in registers: products into and out of it, and its
// layer norm. Columns past WIDTH are padding, with zero weights, gains and biases.
#include "nn/tensor_core/memory.cl"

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

INLINE WeightRow load_weight_row(global const uint4* tiles, int first, int slice) {
  WeightRow row;
  EACH(w, WIDTH_TILES) row.at[w] = load_weights(tiles + 32 * WIDTH_TILES * slice, first + w);
  return row;
}

INLINE Columns no_bias(void) {
  Columns columns;
  EACH(c, 4) columns.at[c] = 0.0f;
  return columns;
}

INLINE Slice project(const RoundedStream* stream, WeightRow weights, Columns bias) {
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

INLINE void add_product(Stream* stream, RoundedSlice slice, WeightRow weights) {
  EACH_STREAM_TILE(m, w) multiply_add(&stream->at[m][w], slice.at[m], weights.at[w]);
}

INLINE void add_bias(Stream* stream, Packed packed, int first) {
  EACH(w, WIDTH_TILES) {
    const Columns bias = load_columns(packed.vectors, first + w);
    EACH(m, ROW_TILES)
      EACH(i, 8) stream->at[m][w].at[i] += bias.at[COLUMN_OF(i)];
  }
}

INLINE void clear_stream(Stream* stream) {
  EACH_STREAM_TILE(m, w) stream->at[m][w] = zero_sums();
}

// A norm's vectors are its gain, then its bias. Its place in a record holds these, in order.
#define NORM_STANDARDISED 0
#define NORM_GRADIENT WIDTH_TILES
#define NORM_SCALE (2 * WIDTH_TILES)

INLINE Tile scale_and_shift(Sums standardised, Packed packed, int vector) {
  const Columns gain = load_columns(packed.vectors, vector), bias = load_columns(packed.vectors, vector + WIDTH_TILES);
  EACH(i, 8) standardised.at[i] = standardised.at[i] * gain.at[COLUMN_OF(i)] + bias.at[COLUMN_OF(i)];
  return rounded(standardised);
}

INLINE void normalise(RoundedStream* result, const Stream* stream, Packed packed, int vector, Record record) {
  Rows scale[ROW_TILES], shift[ROW_TILES];
  EACH(m, ROW_TILES) {
    Rows sum = rows_of(0.0f), squares = sum;
    EACH(w, WIDTH_TILES)
      EACH(i, 8) {
        const Real value = stream->at[m][w].at[i];
        sum.at[ROW_OF(i)] += value;
        squares.at[ROW_OF(i)] += value * value;
      }
    // One pass: its cancellation stays far below bf16's rounding unless the mean is a hundred deviations.
    EACH(row, 2) {
      const Real mean = row_sum(sum.at[row]) * (1.0f / WIDTH);
      const Real variance = row_sum(squares.at[row]) * (1.0f / WIDTH) - mean * mean;
      scale[m].at[row] = quick_rsqrt(larger(variance, 0.0f) + 1e-5f);
      shift[m].at[row] = -mean * scale[m].at[row];
    }
    if (record.wanted) store_rows(record.tiles, NORM_SCALE + m * RECORD_TILES, scale[m]);
  }
  EACH_STREAM_TILE(m, w) {
    Sums standardised;
    EACH(i, 8) standardised.at[i] = stream->at[m][w].at[i] * scale[m].at[ROW_OF(i)] + shift[m].at[ROW_OF(i)];
    if (record.wanted) store_tile(record.tiles, NORM_STANDARDISED + w + m * RECORD_TILES, rounded(standardised));
    result->at[m][w] = scale_and_shift(standardised, packed, vector + w);
  }
}

INLINE Sums saved_standardised(Record record, int m, int w) {
  return widened(load_tile(record.tiles, NORM_STANDARDISED + w + m * RECORD_TILES));
}

// The norm's output again, from its record.
INLINE void recall_normalised(RoundedStream* result, Packed packed, int vector, Record record) {
  EACH_STREAM_TILE(m, w) result->at[m][w] = scale_and_shift(saved_standardised(record, m, w), packed, vector + w);
}

// Adds to `gradient` what comes back through a norm whose output has the gradient `branch`, which it overwrites.
INLINE void normalise_backward(RoundedStream* gradient, Stream* branch, Packed packed, int vector, Record record) {
  EACH(m, ROW_TILES) {
    Sums standardised[WIDTH_TILES];
    EACH(w, WIDTH_TILES) standardised[w] = saved_standardised(record, m, w);
    const Rows scale = load_rows(record.tiles, NORM_SCALE + m * RECORD_TILES);
    Rows mean = rows_of(0.0f), slope = mean;
    EACH(w, WIDTH_TILES) {
      store_tile(record.tiles, NORM_GRADIENT + w + m * RECORD_TILES, rounded(branch->at[m][w]));
      const Columns gain = load_columns(packed.vectors, vector + w);
      EACH(i, 8) {
        const Real value = branch->at[m][w].at[i] *= gain.at[COLUMN_OF(i)];
        mean.at[ROW_OF(i)] += value;
        slope.at[ROW_OF(i)] += value * standardised[w].at[i];
      }
    }
    EACH(row, 2) {
      mean.at[row] = row_sum(mean.at[row]) * (1.0f / WIDTH);
      slope.at[row] = row_sum(slope.at[row]) * (1.0f / WIDTH);
    }
    EACH(w, WIDTH_TILES) {
      Sums total = widened(gradient->at[m][w]);
      EACH(i, 8) {
        const int row = ROW_OF(i);
        total.at[i] += (branch->at[m][w].at[i] - mean.at[row] - standardised[w].at[i] * slope.at[row]) * scale.at[row];
      }
      gradient->at[m][w] = rounded(total);
    }
  }
}
