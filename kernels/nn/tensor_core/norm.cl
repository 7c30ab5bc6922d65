// The layer norm of a stream, in both directions.
#include "nn/tensor_core/stream.cl"

// A norm's vectors are its gain, then its bias. Its place in a record holds these, in order.
#define NORM_STANDARDISED 0
#define NORM_SCALE WIDTH_TILES
#define NORM_SUMS (WIDTH_TILES + 1)

INLINE Tile scale_and_shift(Sums standardised, Packed packed, int vector) {
  const Columns gain = load_columns(packed, vector), bias = load_columns(packed, vector + WIDTH_TILES);
  EACH(i, 8) standardised.at[i] = standardised.at[i] * gain.at[COLUMN_OF(i)] + bias.at[COLUMN_OF(i)];
  return rounded(standardised);
}

INLINE Sums by_rows(Sums values, Rows scale, Rows shift) {
  EACH(i, 8) values.at[i] = values.at[i] * scale.at[ROW_OF(i)] + shift.at[ROW_OF(i)];
  return values;
}

PRIMITIVE void normalise(RoundedStream* result, const Stream* stream, Packed packed, int vector, Record record) {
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
  }
  // One branch for all stores, since the compiler works out their address anew in each.
  if (record.wanted) {
    EACH(m, ROW_TILES) store_rows(record.tiles, NORM_SCALE + m * RECORD_TILES, scale[m]);
    EACH_STREAM_TILE(m, w)
      store_tile(record.tiles, NORM_STANDARDISED + w + m * RECORD_TILES,
                 rounded(by_rows(stream->at[m][w], scale[m], shift[m])));
  }
  EACH_STREAM_TILE(m, w)
    result->at[m][w] = scale_and_shift(by_rows(stream->at[m][w], scale[m], shift[m]), packed, vector + w);
}

// What the forward pass saved.
typedef struct {
  RoundedStream standardised;
  Rows scale[ROW_TILES];
} SavedNorm;

INLINE void load_norm(SavedNorm* saved, Record record) {
  load_stream(&saved->standardised, record, NORM_STANDARDISED);
  EACH(m, ROW_TILES) saved->scale[m] = load_rows(record.tiles, NORM_SCALE + m * RECORD_TILES);
}

// Turns standardised values into the norm's output.
PRIMITIVE void apply_gain(RoundedStream* stream, Packed packed, int vector) {
  EACH_STREAM_TILE(m, w) stream->at[m][w] = scale_and_shift(widened(stream->at[m][w]), packed, vector + w);
}

// The norm's output again, from its record.
INLINE void recall_normalised(RoundedStream* result, Packed packed, int vector, Record record) {
  load_stream(result, record, NORM_STANDARDISED);
  apply_gain(result, packed, vector);
}

INLINE void prefetch_norm(Record record) {
  EACH(m, ROW_TILES) prefetch_tiles(record.tiles + 32 * m * RECORD_TILES, NORM_SUMS);
}

// Saves the gradients of the gain and the bias, summed over 16 rows, as 16 x 8 floats for each four tiles of the width.
// Column 2w has the gain's of tile w and column 2w + 1 the bias's.
INLINE void save_norm_sums(Record record, const Sums gradient[WIDTH_TILES], const Sums standardised[WIDTH_TILES]) {
  Sums sums = zero_sums();
  EACH(w, WIDTH_TILES) {
    Sums pairs;  // of a lane's two rows: the gain's in the upper half, and the bias's in the lower
    EACH(i, 8)
      if (ROW_OF(i) == 0) {
        pairs.at[i] = gradient[w].at[i] * standardised[w].at[i] + gradient[w].at[i + 2] * standardised[w].at[i + 2];
        pairs.at[i + 2] = gradient[w].at[i] + gradient[w].at[i + 2];
      }
    const Index column = (lane_index() >> 2) - 2 * (w % 4);
    mma_16x8x16(sums.at, transposed(rounded(pairs)), column == 0 ? (Word)BF16_ONES : (Word)0u,
                column == 1 ? (Word)BF16_ONES : (Word)0u);
    if (w % 4 == 3 || w == WIDTH_TILES - 1) {
      store_tile(record.tiles, NORM_SUMS + w / 4, half_bits(sums, 0));
      sums = zero_sums();
    }
  }
}

// Adds to `gradient` what comes back through a norm whose output has the gradient `branch`, which it overwrites.
PRIMITIVE void normalise_backward(RoundedStream* gradient, Stream* branch, const SavedNorm* saved, Packed packed,
                                  int vector, Record record) {
  EACH(m, ROW_TILES) {
    Sums standardised[WIDTH_TILES];
    EACH(w, WIDTH_TILES) standardised[w] = widened(saved->standardised.at[m][w]);
    const Rows scale = saved->scale[m];
    save_norm_sums(record_from(record, m * RECORD_TILES), branch->at[m], standardised);
    Rows mean = rows_of(0.0f), slope = mean;
    EACH(w, WIDTH_TILES) {
      const Columns gain = load_columns(packed, vector + w);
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
