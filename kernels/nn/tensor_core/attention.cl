// The attention branch of a block before the last, forward.
#include "nn/tensor_core/scores.cl"

#define VALUES_TRANSPOSED 1
#define FORWARD_SHARED_TILES SHARED(2, 0, 0)

// Adds the branch to the stream.
INLINE void attend(Stream* stream, Packed block, Record record, SharedTiles shared) {
  RoundedStream normalised;
  normalise(&normalised, stream, block, VECTOR_NORM1, record_from(record, SAVED_NORM1));
  add_bias(stream, 1.0f, block, VECTOR_OUTPUT);

  LOOP(group, MIXED_TILES / KEY_TILES) {
    RoundedSlice queries[KEY_TILES];
    EACH(k, KEY_TILES) {
      const int slice = group * KEY_TILES + k;
      const RoundedSlice keys = project_part(&normalised, block, KEY_PART, slice);
      const RoundedSlice values = project_part(&normalised, block, VALUE_PART, slice);
      queries[k] = project_part(&normalised, block, QUERY_PART, slice);
      EACH(m, ROW_TILES) {
        put_shared(shared, SHARED(KEYS, own_tile(m), k), keys.at[m]);
        put_shared(shared, SHARED(VALUES_TRANSPOSED, own_tile(m), k), transposed(values.at[m]));
      }
    }
    await_window();

    Slice mixed[KEY_TILES];
    EACH(m, ROW_TILES) {
      const int own = own_tile(m);
      EACH(k, KEY_TILES) mixed[k].at[m] = zero_sums();
      EACH(head, GROUP_HEADS) {
        Sums weights[WINDOW_TILES];
        attention_weights(weights, queries, m, own, head, shared);
        EACH_SEEN(j, own)
          EACH(k, KEY_TILES) {
            const Tile values = head_rows(get_shared(shared, SHARED(VALUES_TRANSPOSED, j, k)), head);
            multiply_add(&mixed[k].at[m], rounded(weights[j]), values);
          }
      }
    }
    await_window();

    EACH(k, KEY_TILES) {
      const int slice = group * KEY_TILES + k;
      const RoundedSlice result = rounded_slice(mixed[k]);
      add_product(stream, result, load_weight_row(block, MATRIX_OUTPUT, slice));
      save_slice(record_from(record, slice), SAVED_MIXED, result);
    }
  }
}
