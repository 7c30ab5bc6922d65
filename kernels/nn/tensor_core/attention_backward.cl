// The attention branch of a block before the last, backward. Queries, keys, values and weights are computed again. A
// warp works out the gradients of its own queries, shares its weights and their gradients, and then gathers those of
// its keys and values.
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

INLINE void key_and_value_gradients(Slice keys[KEY_TILES], Slice values[KEY_TILES], int m, int head,
                                    SharedTiles shared) {
  const int own = own_tile(m);
  EACH(i, WINDOW_TILES)
    if (i >= own) {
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
                           int group, SharedTiles shared) {
  RoundedSlice queries[KEY_TILES], mixed_gradient[KEY_TILES];
  Slice parts[3][KEY_TILES];
  EACH(k, KEY_TILES) {
    const int slice = group * KEY_TILES + k;
    const RoundedSlice keys = project_part(normalised, block, KEY_PART, slice);
    const RoundedSlice values = project_part(normalised, block, VALUE_PART, slice);
    queries[k] = project_part(normalised, block, QUERY_PART, slice);
    mixed_gradient[k] = rounded_slice(project(gradient, load_transposed_row(block, MATRIX_OUTPUT, slice), no_bias()));
    EACH(m, ROW_TILES) {
      const int own = own_tile(m);
      EACH(part, 3) parts[part][k].at[m] = zero_sums();
      put_shared(shared, SHARED(KEYS, own, k), keys.at[m]);
      put_shared(shared, SHARED(VALUES, own, k), values.at[m]);
      put_shared(shared, SHARED(KEYS_TRANSPOSED, own, k), transposed(keys.at[m]));
      put_shared(shared, SHARED(QUERIES_TRANSPOSED, own, k), transposed(queries[k].at[m]));
      put_shared(shared, SHARED(GRADIENTS_TRANSPOSED, own, k), transposed(mixed_gradient[k].at[m]));
    }
  }
  await_window();
  EACH(head, GROUP_HEADS) {
    EACH(m, ROW_TILES) query_gradients(parts[QUERY_PART], queries, mixed_gradient, m, own_tile(m), head, shared);
    await_window();
    EACH(m, ROW_TILES) key_and_value_gradients(parts[KEY_PART], parts[VALUE_PART], m, head, shared);
    await_window();
  }
  EACH(part, 3)
    EACH(k, KEY_TILES)
      save_slice(record_from(record, KEY_TILES * group), SAVED_PARTS_GRADIENT + part * MIXED_TILES + k,
                 rounded_slice(parts[part][k]));
}

// Takes the stream's gradient from after the branch to before it.
INLINE void attend_backward(RoundedStream* gradient, Packed block, Record record, SharedTiles shared) {
  RoundedStream normalised;
  recall_normalised(&normalised, block, VECTOR_NORM1, record_from(record, SAVED_NORM1));
  LOOP(group, MIXED_TILES / KEY_TILES) group_backward(&normalised, gradient, block, record, group, shared);

  // Reading the saved gradients back frees their registers, and the branch's, for the loop above.
  SavedNorm norm;
  load_norm(&norm, record_from(record, SAVED_NORM1));
  Stream branch;
  clear_stream(&branch);
  PIPELINE(slice, 3 * MIXED_TILES) {
    RoundedSlice saved;
    EACH(m, ROW_TILES) saved.at[m] = load_tile(record.tiles + 32 * slice, SAVED_PARTS_GRADIENT + m * RECORD_TILES);
    add_product(&branch, saved, load_transposed_row(block, MATRIX_PARTS, slice));
  }
  normalise_backward(gradient, &branch, &norm, block, VECTOR_NORM1, record_from(record, SAVED_NORM1));
}
