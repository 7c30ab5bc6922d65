// Attention with bf16 products, for keys of KEY_SIZE floats, padded to KEY_TILES tiles. A warp keeps 16 queries, or 16
// keys and values, in registers, while the steps that they meet pass through local memory, BLOCK at a time. No matrix
// of scores is ever stored. The grid is [agents][blocks * rows * heads]. queries are [rows][steps][heads][KEY_SIZE],
// and keys [rows][steps][2][heads][KEY_SIZE] with the values second. `logs`, in base 2, and `expected` are
// [rows][heads][steps].
#define ALIGNED (KEY_SIZE % 8 == 0)
#define PAIRED (KEY_SIZE % 2 == 0)
#include "nn/bf16/tiles.cl"

#define BLOCK (16 * WARPS)
#define CHUNKS (2 * KEY_TILES)
#define ATTENTION_KERNEL kernel __attribute__((reqd_work_group_size(WARPS * WARP_ITEMS, 1, 1))) void
#define ATTENTION_SHAPE int steps, int heads, float scale

// With causal attention, the blocks with the most work start first.
#define BLOCKS ((steps + BLOCK - 1) / BLOCK)
#define ALL_HEADS ((int)get_num_groups(0) / BLOCKS)
#define OWN_HEAD ((int)get_group_id(0) % ALL_HEADS)
#define KEY_BLOCK ((int)get_group_id(0) / ALL_HEADS)
#define QUERY_BLOCK (BLOCKS - 1 - KEY_BLOCK)

// This group's head of a tensor with `parts` parts a step.
#define HEAD_OF(name, parts, part)                                                             \
  {                                                                                            \
    AGENT(name, get_group_id(1)) +                                                             \
        ((OWN_HEAD / heads * steps * (parts) + (part)) * heads + OWN_HEAD % heads) * KEY_SIZE, \
        steps, KEY_SIZE, (parts)*heads* KEY_SIZE                                               \
  }
#define FIGURES_OF(name) (AGENT(name, get_group_id(1)) + OWN_HEAD * steps)

PRIMITIVE void stage_block(local uint4* to, const Matrix* matrix, int first) {
  EACH(turn, KEY_TILES) EACH_LANE {
      const uint item = (EMULATED ? 32 * get_local_id(0) + lane : get_local_id(0)) + turn * 32 * WARPS;
      const int line = item / CHUNKS, chunk = item % CHUNKS;
      to[STAGED_PLACE(line, chunk, CHUNKS)] = read_chunk(matrix->values, (first + line) * matrix->stride + 8 * chunk,
                                                         first + line < matrix->rows ? KEY_SIZE - 8 * chunk : 0);
    }
}

INLINE void read_own(Tile* tiles, const Matrix* matrix, int first) {
  EACH(d, KEY_TILES) tiles[d] = rounded(read_sums(matrix, first, 16 * d, 0));
}

INLINE void write_own(const Matrix* matrix, int first, Sums* sums, Rows factors) {
  EACH(d, KEY_TILES) {
    EACH(i, 8) sums[d].at[i] *= factors.at[ROW_OF(i)];
    write_sums(matrix, first, 16 * d, sums[d]);
  }
}

// The dot products of the warp's 16 steps with those of the staged tile `t`.
PRIMITIVE Sums dot_products(const Tile* own, local const uint4* staged, int t) {
  Sums sums = zero_sums();
  EACH(d, KEY_TILES) multiply_add(&sums, own[d], staged_tile(staged, CHUNKS, t, d, false, true));
  return sums;
}

PRIMITIVE void add_weighted(Sums* sums, Sums weights, local const uint4* staged, int t) {
  const Tile left = rounded(weights);
  EACH(d, KEY_TILES) multiply_add(&sums[d], left, staged_tile(staged, CHUNKS, t, d, true, true));
}

// In base 2, and minus infinity where a query of the warp does not see the key.
PRIMITIVE Sums masked_scores(Sums products, int first_query, int first_key, int steps, float scale) {
  EACH(i, 8) {
    const Index end = CAUSAL ? first_query + row_index(i) + 1 : (Index)steps;
    products.at[i] = first_key + column_index(i) < end ? products.at[i] * (scale * M_LOG2E_F) : (Real)(-INFINITY);
  }
  return products;
}

ATTENTION_KERNEL bf16_attention(TENSOR(queries), TENSOR(keys), TENSOR(mixed), TENSOR(logs), ATTENTION_SHAPE) {
  LOCAL_TILES staged_keys[BLOCK * CHUNKS], staged_values[BLOCK * CHUNKS];
  const Matrix queries = HEAD_OF(queries, 1, 0), keys = HEAD_OF(keys, 2, 0), values = HEAD_OF(keys, 2, 1);
  const int own = BLOCK * QUERY_BLOCK + 16 * warp_index(), end = CAUSAL ? BLOCK * QUERY_BLOCK + 1 : steps;
  Tile query[KEY_TILES];
  Sums sums[KEY_TILES];
  read_own(query, &queries, own);
  EACH(d, KEY_TILES) sums[d] = zero_sums();
  Rows largest = rows_of(-MAXFLOAT), totals = rows_of(0.0f);
  _Pragma("nounroll") for (int first = 0; first < end; first += BLOCK) {
    barrier(CLK_LOCAL_MEM_FENCE);
    stage_block(staged_keys, &keys, first);
    stage_block(staged_values, &values, first);
    barrier(CLK_LOCAL_MEM_FENCE);
    Sums scores[WARPS];
    Rows next = largest;
    EACH(t, WARPS) {
      scores[t] = masked_scores(dot_products(query, staged_keys, t), own, first + 16 * t, steps, scale);
      EACH(i, 8) next.at[ROW_OF(i)] = larger(next.at[ROW_OF(i)], scores[t].at[i]);
    }
    EACH(row, 2) {
      next.at[row] = row_max(next.at[row]);
      const Real shrink = quick_exp2(largest.at[row] - next.at[row]);
      totals.at[row] *= shrink;
      EACH(d, KEY_TILES)
        EACH(i, 8)
          if (ROW_OF(i) == row) sums[d].at[i] *= shrink;
    }
    largest = next;
    EACH(t, WARPS) {
      EACH(i, 8) totals.at[ROW_OF(i)] += scores[t].at[i] = quick_exp2(scores[t].at[i] - largest.at[ROW_OF(i)]);
      add_weighted(sums, scores[t], staged_values, t);
    }
  }
  Rows inverses;
  EACH(row, 2) {
    const Real total = row_sum(totals.at[row]);
    inverses.at[row] = quick_inverse(total);
    EACH_LANE {
      const int step = own + (lane >> 2) + 8 * row;
      if (logs_memory && (lane & 3) == 0 && step < steps)
        FIGURES_OF(logs)[step] = OWN(largest.at[row]) + log2(OWN(total));
    }
  }
  const Matrix mixed = HEAD_OF(mixed, 1, 0);
  write_own(&mixed, own, sums, inverses);
}

// Also gives `expected`: the mean, by a query's shares, of its output's gradient times each value.
ATTENTION_KERNEL bf16_query_gradients(TENSOR(queries), TENSOR(keys), TENSOR(dmixed), TENSOR(mixed), TENSOR(logs),
                                      TENSOR(expected), TENSOR(dqueries), ATTENTION_SHAPE) {
  LOCAL_TILES staged_keys[BLOCK * CHUNKS], staged_values[BLOCK * CHUNKS];
  const Matrix queries = HEAD_OF(queries, 1, 0), keys = HEAD_OF(keys, 2, 0), values = HEAD_OF(keys, 2, 1);
  const Matrix dmixed = HEAD_OF(dmixed, 1, 0), mixed = HEAD_OF(mixed, 1, 0);
  const int own = BLOCK * QUERY_BLOCK + 16 * warp_index(), end = CAUSAL ? BLOCK * QUERY_BLOCK + 1 : steps;
  Tile query[KEY_TILES], slope[KEY_TILES];
  Sums sums[KEY_TILES];
  read_own(query, &queries, own);
  read_own(slope, &dmixed, own);
  Rows expected = rows_of(0.0f), logs;
  EACH(d, KEY_TILES) {
    const Sums slopes = widened(slope[d]), outputs = read_sums(&mixed, own, 16 * d, 0);
    EACH(i, 8) expected.at[ROW_OF(i)] += slopes.at[i] * outputs.at[i];
    sums[d] = zero_sums();
  }
  EACH(row, 2) {
    expected.at[row] = row_sum(expected.at[row]);
    EACH_LANE {
      const int step = own + (lane >> 2) + 8 * row;
      OWN(logs.at[row]) = FIGURES_OF(logs)[min(step, steps - 1)];
      if ((lane & 3) == 0 && step < steps) FIGURES_OF(expected)[step] = OWN(expected.at[row]);
    }
  }
  _Pragma("nounroll") for (int first = 0; first < end; first += BLOCK) {
    barrier(CLK_LOCAL_MEM_FENCE);
    stage_block(staged_keys, &keys, first);
    stage_block(staged_values, &values, first);
    barrier(CLK_LOCAL_MEM_FENCE);
    EACH(t, WARPS) {
      const Sums scores = masked_scores(dot_products(query, staged_keys, t), own, first + 16 * t, steps, scale);
      Sums slopes = dot_products(slope, staged_values, t);
      EACH(i, 8) slopes.at[i] = quick_exp2(scores.at[i] - logs.at[ROW_OF(i)]) * (slopes.at[i] - expected.at[ROW_OF(i)]);
      add_weighted(sums, slopes, staged_keys, t);
    }
  }
  const Matrix dqueries = HEAD_OF(dqueries, 1, 0);
  write_own(&dqueries, own, sums, rows_of(scale));
}

// Here a tile's rows are keys and its columns queries. `figures` holds each staged query's log and expected slope.
ATTENTION_KERNEL bf16_key_gradients(TENSOR(queries), TENSOR(keys), TENSOR(dmixed), TENSOR(logs), TENSOR(expected),
                                    TENSOR(dkeys), ATTENTION_SHAPE) {
  LOCAL_TILES staged_queries[BLOCK * CHUNKS], staged_slopes[BLOCK * CHUNKS];
  local float2 figures[BLOCK];
  const Matrix queries = HEAD_OF(queries, 1, 0), keys = HEAD_OF(keys, 2, 0), values = HEAD_OF(keys, 2, 1);
  const Matrix dmixed = HEAD_OF(dmixed, 1, 0);
  const int warp = warp_index(), own = BLOCK * KEY_BLOCK + 16 * warp;
  Tile key[KEY_TILES], value[KEY_TILES];
  Sums key_sums[KEY_TILES], value_sums[KEY_TILES];
  read_own(key, &keys, own);
  read_own(value, &values, own);
  EACH(d, KEY_TILES) key_sums[d] = value_sums[d] = zero_sums();
  _Pragma("nounroll") for (int first = CAUSAL ? BLOCK * KEY_BLOCK : 0; first < steps; first += BLOCK) {
    barrier(CLK_LOCAL_MEM_FENCE);
    EACH_LANE {
      const int place = 16 * warp + (lane & 15), step = min(first + place, steps - 1);
      const float2 read = (float2)(FIGURES_OF(logs)[step], FIGURES_OF(expected)[step]);
      if (lane < 16) figures[place] = first + place < steps ? read : (float2)(INFINITY, 0.0f);
    }
    stage_block(staged_queries, &queries, first);
    stage_block(staged_slopes, &dmixed, first);
    barrier(CLK_LOCAL_MEM_FENCE);
    EACH(t, WARPS) {
      Sums shares = dot_products(key, staged_queries, t), slopes = dot_products(value, staged_slopes, t);
      EACH(i, 8) {
        const Index query = 16 * t + column_index(i);
        Real log_total, expected;
        EACH_LANE OWN(log_total) = figures[OWN(query)].x, OWN(expected) = figures[OWN(query)].y;
        shares.at[i] = quick_exp2(shares.at[i] * (scale * M_LOG2E_F) - log_total);
        if (CAUSAL) shares.at[i] = first + query < own + row_index(i) ? (Real)0.0f : shares.at[i];
        slopes.at[i] = shares.at[i] * (slopes.at[i] - expected);
      }
      add_weighted(value_sums, shares, staged_slopes, t);
      add_weighted(key_sums, slopes, staged_queries, t);
    }
  }
  const Matrix dkeys = HEAD_OF(dkeys, 2, 0), dvalues = HEAD_OF(dkeys, 2, 1);
  write_own(&dkeys, own, key_sums, rows_of(scale));
  write_own(&dvalues, own, value_sums, rows_of(1.0f));
}
