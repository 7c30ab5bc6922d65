// The last block's attention, in both directions. Only the last step asks, so no key or value is made: for a head with
// query q, and the normalised steps y,
//   q . (y Wk) = (Wk q) . y   and   sum of share * (y Wv + b) = (sum of share * y) Wv + b.
// Wk q is the head's probe. Products have the weights on the left.
#include "nn/tensor_core/last_records.cl"

// The window's warps share all its normalised steps.
#define SHARED_STEPS(j, w) ((j)*WIDTH_TILES + (w))
#define LAST_SHARED_TILES SHARED_STEPS(WINDOW_TILES, 0)
#define LAST_TILE (WINDOW_TILES - 1)
#define LAST_ROW ((WINDOW - 1) % 16)

// A slice of the queries, keys or values of `wide`, [width][heads] transposed, for every head.
PRIMITIVE HeadSums narrowed(const Heads wide[WIDTH_TILES], Packed block, int part, int slice) {
  const int index = part * MIXED_TILES + slice;
  HeadSums sums = same_for_heads(part == KEY_PART ? rows_of(0.0f) : load_as_rows(block, VECTOR_PARTS + index));
  EACH(w, WIDTH_TILES)
    add_heads_product(&sums, load_left_weights(block, MATRIX_PARTS + index * WIDTH_TILES + w), wide[w]);
  return sums;
}

// The reverse: [width][heads] from each of a pass's slices.
PRIMITIVE void widen(Heads wide[WIDTH_TILES], const Heads slices[PASS_SLICES], Packed block, int part, int first) {
  HeadSums sums[WIDTH_TILES];
  EACH(w, WIDTH_TILES) sums[w] = same_for_heads(rows_of(0.0f));
  EACH_PASS_SLICE(k, first) {
    const Heads right = transposed_heads(slices[k]);
    const int row = MATRIX_PARTS + (part * MIXED_TILES + first + k) * WIDTH_TILES;
    EACH(w, WIDTH_TILES) add_heads_product(&sums[w], load_transposed_left_weights(block, row + w), right);
  }
  EACH(w, WIDTH_TILES) wide[w] = rounded_heads(sums[w]);
}

// `last` gets the normalised last step, for every head.
PRIMITIVE void last_queries(Heads queries[PASS_SLICES], Heads last[WIDTH_TILES], Packed block, int first,
                            SharedTiles shared) {
  EACH(w, WIDTH_TILES) {
    const Tile steps = get_shared(shared, SHARED_STEPS(LAST_TILE, w));
    EACH(j, 2) last[w].at[j] = repeat_row(steps.at[LAST_ROW / 8 + 2 * j], LAST_ROW % 8);
  }
  EACH_PASS_SLICE(k, first) queries[k] = own_heads_only(narrowed(last, block, QUERY_PART, first + k), k);
}

// [16][steps]: each column of `wide`, [width][16], times each step.
PRIMITIVE void probe_steps(Sums dots[WINDOW_TILES], const Tile wide[WIDTH_TILES], SharedTiles shared) {
  EACH(j, WINDOW_TILES) dots[j] = zero_sums();
  EACH(w, WIDTH_TILES) {
    const Tile left = transposed(wide[w]);
    EACH(j, WINDOW_TILES) multiply_add(&dots[j], left, get_shared(shared, SHARED_STEPS(j, w)));
  }
}

#define EACH_UPPER_VALUE(j, i) \
  EACH(j, WINDOW_TILES)        \
    EACH(i, 8)                 \
      if (ROW_OF(i) == 0)

// Turns the upper 8 rows from scores into shares.
PRIMITIVE void upper_softmax(Sums dots[WINDOW_TILES]) {
  const float scale = SCORE_SCALE * M_LOG2E_F;
  Real most = -INFINITY, total = 0.0f;
  EACH_UPPER_VALUE(j, i) {
    if (16 * j + 16 > WINDOW) dots[j].at[i] = 16 * j + column_index(i) < WINDOW ? dots[j].at[i] : (Real)(-INFINITY);
    most = larger(most, dots[j].at[i]);
  }
  most = row_max(most) * scale;
  EACH_UPPER_VALUE(j, i) total += dots[j].at[i] = quick_exp2(dots[j].at[i] * scale - most);
  total = quick_inverse(row_sum(total));
  EACH_UPPER_VALUE(j, i) dots[j].at[i] *= total;
}

// [width][heads] transposed: the steps, weighted by the upper 8 rows of `weights`, and with two `halves` by the lower.
PRIMITIVE void pool_steps(Heads pooled[][WIDTH_TILES], const Tile weights[WINDOW_TILES], int halves,
                          SharedTiles shared) {
  EACH(w, WIDTH_TILES) {
    Tile steps[WINDOW_TILES];
    EACH(j, WINDOW_TILES) steps[j] = transposed(get_shared(shared, SHARED_STEPS(j, w)));
    EACH(lower, 2)
      if (lower < halves) {
        HeadSums sums = same_for_heads(rows_of(0.0f));
        EACH(j, WINDOW_TILES) {
          const Heads right = {{weights[j].at[lower], weights[j].at[lower + 2]}};
          add_heads_product(&sums, steps[j], right);
        }
        pooled[lower][w] = transposed_heads(rounded_heads(sums));
      }
  }
}

INLINE void share_steps(const RoundedStream* normalised, SharedTiles shared) {
  EACH_STREAM_TILE(m, w) put_shared(shared, SHARED_STEPS(own_tile(m), w), normalised->at[m][w]);
  await_window();
}

// Between the trunk and the head, a window's last step lies in a handoff: the stream, then the attention's result.
INLINE RowStarts last_step(int m) {
  RowStarts starts;
  EACH(row, 2) starts.at[row] = 16 * own_tile(m) + row_index(2 * row) == WINDOW - 1 ? (Index)0 : (Index)(-1);
  return starts;
}

#define HOLDS_LAST_STEP (own_tile(ROW_TILES - 1) == LAST_TILE)

INLINE void attend_last(const Stream* stream, Packed block, Record record, SharedTiles shared, global float* handoff) {
  RoundedStream normalised;
  normalise(&normalised, stream, block, VECTOR_NORM1, record_from(record, SAVED_NORM1));
  EACH(w, WIDTH_TILES) write_floats(handoff, last_step(ROW_TILES - 1), w, stream->at[ROW_TILES - 1][w]);
  share_steps(&normalised, shared);
  if (HOLDS_LAST_STEP)
    EACH_PASS(first) {
      Heads queries[PASS_SLICES], last[WIDTH_TILES], probes[WIDTH_TILES], pooled[WIDTH_TILES];
      last_queries(queries, last, block, first, shared);
      widen(probes, queries, block, KEY_PART, first);
      Tile wide[WIDTH_TILES], shares[WINDOW_TILES];
      EACH(w, WIDTH_TILES) wide[w] = side_by_side(probes[w], probes[w]);
      Sums dots[WINDOW_TILES];
      probe_steps(dots, wide, shared);
      upper_softmax(dots);
      EACH(j, WINDOW_TILES) shares[j] = rounded(dots[j]);
      pool_steps(&pooled, shares, 1, shared);
      EACH_PASS_SLICE(k, first) {
        const HeadSums mixed = narrowed(pooled, block, VALUE_PART, first + k);
        EACH(i, 4) {
          const Index own = is_own_head(k, i), place = row_float(ROW_OF(i));
          EACH_LANE if (OWN(own)) handoff[16 * (WIDTH_TILES + first + k) + OWN(place)] = OWN(mixed.at[i]);
        }
      }
    }
  await_window();
}

// From the scores in the upper 8 rows and the shares' gradients in the lower, to the shares and the scores' gradients.
INLINE void softmax_and_gradient(Tile result[WINDOW_TILES], Sums dots[WINDOW_TILES]) {
  upper_softmax(dots);
  Real mean = 0.0f;
  EACH_UPPER_VALUE(j, i) mean += dots[j].at[i] * dots[j].at[i + 2];
  mean = row_sum(mean) * SCORE_SCALE;
  EACH_UPPER_VALUE(j, i) dots[j].at[i + 2] = dots[j].at[i] * (dots[j].at[i + 2] * SCORE_SCALE - mean);
  EACH(j, WINDOW_TILES) result[j] = rounded(dots[j]);
}

// The queries' gradients, which only the last step has.
INLINE void last_queries_backward(Stream* branch, const Tile weights[WINDOW_TILES], Packed block, RowRecord row,
                                  int first, SharedTiles shared) {
  Heads pooled[2][WIDTH_TILES];
  const Heads* probe_gradients = pooled[1];
  pool_steps(pooled, weights, 2, shared);
  save_pass_heads(row, SAVED_POOLED, first, pooled[0]);
  save_pass_heads(row, SAVED_PROBE_GRADIENTS, first, probe_gradients);
  Tile last = zero_tile();
  last.at[LAST_ROW / 8] = row_index(0) == LAST_ROW % 8 ? (Word)BF16_ONES : (Word)0u;
  Heads queries[PASS_SLICES];
  EACH_PASS_SLICE(k, first) {
    queries[k] = own_heads_only(narrowed(probe_gradients, block, KEY_PART, first + k), k);
    Sums gradient = zero_sums();
    multiply_add(&gradient, last, side_by_side(queries[k], no_heads()));
    const WeightRow matrix = load_transposed_row(block, MATRIX_PARTS, first + k);
    EACH(w, WIDTH_TILES) multiply_add(&branch->at[ROW_TILES - 1][w], rounded(gradient), matrix.at[w]);
  }
  save_own(row, QUERY_PART, first, queries);
}

// Gives the stream's gradient before the block, from the handoff's. Each warp works out all shares for itself.
INLINE void attend_last_backward(RoundedStream* gradient, Packed block, Record record, RowRecord row,
                                 SharedTiles shared, global const float* handoff) {
  SavedNorm norm;
  load_norm(&norm, record_from(record, SAVED_NORM1));
  RoundedStream normalised = norm.standardised;
  apply_gain(&normalised, block, VECTOR_NORM1);
  share_steps(&normalised, shared);
  Stream branch;
  clear_stream(&branch);
  EACH_PASS(first) {
    Heads queries[PASS_SLICES], mixed_gradients[PASS_SLICES];
    Heads last[WIDTH_TILES], probes[WIDTH_TILES], pooled_gradients[WIDTH_TILES];
    EACH_PASS_SLICE(k, first)
      mixed_gradients[k] = own_heads_only(same_for_heads(read_as_rows(handoff + 16 * (WIDTH_TILES + first + k))), k);
    last_queries(queries, last, block, first, shared);
    if (HOLDS_LAST_STEP) {
      save_wide(row, SAVED_NORM1, last, 1);
      save_own(row, KEY_PART, first, queries);
      save_own(row, VALUE_PART, first, mixed_gradients);
    }
    widen(probes, queries, block, KEY_PART, first);
    widen(pooled_gradients, mixed_gradients, block, VALUE_PART, first);
    Tile wide[WIDTH_TILES], weights[WINDOW_TILES];
    EACH(w, WIDTH_TILES) wide[w] = side_by_side(probes[w], pooled_gradients[w]);
    Sums dots[WINDOW_TILES];
    probe_steps(dots, wide, shared);
    softmax_and_gradient(weights, dots);

    EACH(m, ROW_TILES) {
      Tile own = weights[0];
      EACH_SEEN(j, own_tile(m)) own = weights[j];
      const Tile steps = transposed(own);  // [steps][8 shares, 8 scores' gradients]
      EACH(w, WIDTH_TILES) multiply_add(&branch.at[m][w], steps, side_by_side(pooled_gradients[w], probes[w]));
    }
    if (HOLDS_LAST_STEP) last_queries_backward(&branch, weights, block, row, first, shared);
  }
  await_window();
  EACH_STREAM_TILE(m, w)
    gradient->at[m][w] =
        m == ROW_TILES - 1 ? rounded(read_floats(handoff, last_step(m), w, HANDOFF_FLOATS, 4)) : zero_tile();
  normalise_backward(gradient, &branch, &norm, block, VECTOR_NORM1, record_from(record, SAVED_NORM1));
}
