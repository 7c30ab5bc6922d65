// A block's attention branch, backward. Queries, keys, values and weights are computed again. A warp works out the
// gradients of its own queries, shares its weights and their gradients, and then gathers those of its keys and values.
#include "nn/tensor_core/scores.cl"

enum { VALUES = KEYS + 1, KEYS_TRANSPOSED, QUERIES_TRANSPOSED, GRADIENTS_TRANSPOSED, SHARED_PARTS };

// The transposed weights of query tile i for key tile j <= i; the gradients of their scores follow.
#define SHARED_WEIGHTS(i, j) (SHARED(SHARED_PARTS, 0, 0) + (i) * ((i) + 1) + 2 * (j))
#define BACKWARD_SHARED_TILES SHARED_WEIGHTS(WINDOW_TILES, 0)

INLINE void query_gradients(Slice result[KEY_TILES], const RoundedSlice queries[KEY_TILES],
                            const RoundedSlice mixed_gradient[KEY_TILES], int m, int own, int head,
                            SharedTiles shared) {
  Sums weights[WINDOW_TILES], gradients[WINDOW_TILES];
  attention_weights(weights, queries, m, own, head, shared);
  Rows mean = rows_of(0.0f);
  EACH_SEEN(j, own) {
    gradients[j] = zero_sums();
    EACH(k, KEY_TILES) {
      multiply_add(&gradients[j], head_columns(mixed_gradient[k].at[m], head),
                   get_shared(shared, SHARED(VALUES, j, k)));
    }
    EACH(i, 8) mean.at[ROW_OF(i)] += weights[j].at[i] * gradients[j].at[i];
  }
  EACH(row, 2) mean.at[row] = row_sum(mean.at[row]) * SCORE_SCALE;
  EACH_SEEN(j, own) {
    EACH(i, 8) gradients[j].at[i] = weights[j].at[i] * (gradients[j].at[i] * SCORE_SCALE - mean.at[ROW_OF(i)]);
    const Tile scores = rounded(gradients[j]);
    put_shared(shared, SHARED_WEIGHTS(own, j), transposed(rounded(weights[j])));
    put_shared(shared, SHARED_WEIGHTS(own, j) + 1, transposed(scores));
    EACH(k, KEY_TILES)
      multiply_add(&result[k].at[m], scores, head_rows(get_shared(shared, SHARED(KEYS_TRANSPOSED, j, k)), head));
  }
}

INLINE void key_and_value_gradients(Slice keys[KEY_TILES], Slice values[KEY_TILES], int m, Share share, int head,
                                    SharedTiles shared) {
  const int own = share.first_tile + m;
  EACH(i, WINDOW_TILES)
    if (i >= (share.last_block ? LAST_TILE : own)) {
      const Tile weights = get_shared(shared, SHARED_WEIGHTS(i, own)),
                 scores = get_shared(shared, SHARED_WEIGHTS(i, own) + 1);
      EACH(k, KEY_TILES) {
        multiply_add(&keys[k].at[m], scores, head_rows(get_shared(shared, SHARED(QUERIES_TRANSPOSED, i, k)), head));
        multiply_add(&values[k].at[m], weights,
                     head_rows(get_shared(shared, SHARED(GRADIENTS_TRANSPOSED, i, k)), head));
      }
    }
}

// Saves the gradients of one group's queries, keys and values.
INLINE void group_backward(const RoundedStream* normalised, const RoundedStream* gradient, Packed block, Record record,
                           Share share, int group, SharedTiles shared, global const float* handoff) {
  RoundedSlice queries[KEY_TILES], mixed_gradient[KEY_TILES];
  Slice parts[3][KEY_TILES];
  EACH(k, KEY_TILES) {
    const int slice = group * KEY_TILES + k;
    const RoundedSlice keys = project_part(normalised, block, share, KEY_PART, slice);
    const RoundedSlice values = project_part(normalised, block, share, VALUE_PART, slice);
    queries[k] = project_part(normalised, block, share, QUERY_PART, slice);
    if (!share.last_block) {
      mixed_gradient[k] = rounded_slice(project(gradient, load_transposed_row(block, MATRIX_OUTPUT, slice), no_bias()));
    }
    EACH(m, ROW_TILES) {
      const int own = share.first_tile + m;
      EACH(part, 3) parts[part][k].at[m] = zero_sums();
      put_shared(shared, SHARED(KEYS, own, k), keys.at[m]);
      put_shared(shared, SHARED(VALUES, own, k), values.at[m]);
      put_shared(shared, SHARED(KEYS_TRANSPOSED, own, k), transposed(keys.at[m]));
      if (!asks(share, m)) continue;
      if (share.last_block) {
        mixed_gradient[k].at[m] =
            rounded(read_floats(handoff, last_step(share, m), WIDTH_TILES + slice, HANDOFF_FLOATS, 4));
      }
      put_shared(shared, SHARED(QUERIES_TRANSPOSED, own, k), transposed(queries[k].at[m]));
      put_shared(shared, SHARED(GRADIENTS_TRANSPOSED, own, k), transposed(mixed_gradient[k].at[m]));
    }
  }
  await_window();
  EACH(head, GROUP_HEADS) {
    EACH(m, ROW_TILES)
      if (asks(share, m)) {
        query_gradients(parts[QUERY_PART], queries, mixed_gradient, m, share.first_tile + m, head, shared);
      }
    await_window();
    EACH(m, ROW_TILES) key_and_value_gradients(parts[KEY_PART], parts[VALUE_PART], m, share, head, shared);
    await_window();
  }
  EACH(part, 3)
    EACH(k, KEY_TILES)
      EACH(m, ROW_TILES)
        if (part != QUERY_PART || asks(share, m)) {
          store_tile(record.tiles + 32 * KEY_TILES * group,
                     SAVED_PARTS_GRADIENT + part * MIXED_TILES + k + m * RECORD_TILES, rounded(parts[part][k].at[m]));
        }
}

// Takes the stream's gradient from after the branch to before it. In the last block, it and the gradient of the
// attention's result come from `handoff`.
INLINE void attend_backward(RoundedStream* gradient, Packed block, Record record, Share share, SharedTiles shared,
                            global const float* handoff) {
  RoundedStream normalised;
  recall_normalised(&normalised, block, VECTOR_NORM1, record_from(record, SAVED_NORM1));
  if (!share.last_block) save_stream(record, SAVED_OUTPUT_GRADIENT, gradient);
  LOOP(group, MIXED_TILES / KEY_TILES)
    group_backward(&normalised, gradient, block, record, share, group, shared, handoff);

  // Reading the saved gradients back frees their registers, and the branch's, for the loop above.
  Stream branch;
  clear_stream(&branch);
  EACH(part, 3)
    PIPELINE(k, MIXED_TILES) {
      const int slice = part * MIXED_TILES + k;
      const WeightRow weights = load_transposed_row(block, MATRIX_PARTS, slice);
      EACH(m, ROW_TILES)
        if (part != QUERY_PART || asks(share, m)) {
          const Tile saved = load_tile(record.tiles + 32 * slice, SAVED_PARTS_GRADIENT + m * RECORD_TILES);
          EACH(w, WIDTH_TILES) multiply_add(&branch.at[m][w], saved, weights.at[w]);
        }
    }
  if (share.last_block) {
    EACH_STREAM_TILE(m, w)
      gradient->at[m][w] = rounded(read_floats(handoff, last_step(share, m), w, HANDOFF_FLOATS, 4));
  }
  normalise_backward(gradient, &branch, block, VECTOR_NORM1, record_from(record, SAVED_NORM1));
}
