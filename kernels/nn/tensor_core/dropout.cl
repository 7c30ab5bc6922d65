// Dropout on the embedding and on each branch of the trained rows, with the masks of nn/dropout.cl.
#include "nn/tensor_core/stream.cl"
typedef Word MaskWords;
#include "nn/dropout_mask.cl"

// The dropout layers in order. The state of each is one vector tile.
#define EMBED_MASK 0
#define ATTENTION_MASK(block) (1 + 2 * (block))
#define FEED_FORWARD_MASK(block) (2 + 2 * (block))

// For the warp's rows. They count from `first` in the layer's tensor, and those from `end` on keep their values.
typedef struct {
  uint2 salt;
  int first, end;
} Mask;

INLINE Mask mask_of(Packed packed, int layer, int first, int end) {
  const Mask mask = {DROPOUT ? mask_salt(load_four(packed.vectors + 4 * (VECTOR_MASKS + layer))) : (uint2)0, first,
                     end};
  return mask;
}

INLINE bool drops(Mask mask) { return DROPOUT && mask.first < mask.end; }

// `values` are tile (m, w) of a stream.
PRIMITIVE Sums masked(Sums values, Mask mask, int m, int w) {
  if (!drops(mask)) return values;
  EACH(i, 8) {
    const Index row = mask.first + 16 * m + row_index(i);
    Word place;
    EACH_LANE OWN(place) = OWN(row) * WIDTH + 16 * w + 4 * (lane & 3) + COLUMN_OF(i);
    const Real factor = mask_words(mask.salt, place) < DROPOUT_THRESHOLD ? (Real)0.0f : (Real)DROPOUT_SCALE;
    values.at[i] *= row < mask.end ? factor : (Real)1.0f;
  }
  return values;
}

// Masks what a branch has added to the stream since it was `before`.
INLINE void mask_branch(Stream* stream, const Stream* before, Mask mask) {
  if (drops(mask))
    EACH_STREAM_TILE(m, w) {
      Sums branch;
      EACH(i, 8) branch.at[i] = stream->at[m][w].at[i] - before->at[m][w].at[i];
      branch = masked(branch, mask, m, w);
      EACH(i, 8) stream->at[m][w].at[i] = before->at[m][w].at[i] + branch.at[i];
    }
}

// Leaves the masked gradient, which a branch's backward pass adds to, and gives the rest, which goes round the branch.
INLINE RoundedStream mask_gradient(RoundedStream* gradient, Mask mask) {
  RoundedStream rest;
  if (DROPOUT)
    EACH_STREAM_TILE(m, w) {
      Sums whole = widened(gradient->at[m][w]);
      gradient->at[m][w] = rounded(masked(whole, mask, m, w));
      const Sums kept = widened(gradient->at[m][w]);
      EACH(i, 8) whole.at[i] -= kept.at[i];
      rest.at[m][w] = rounded(whole);
    }
  return rest;
}

INLINE void add_rest(RoundedStream* gradient, const RoundedStream* rest) {
  if (DROPOUT)
    EACH_STREAM_TILE(m, w) {
      Sums total = widened(gradient->at[m][w]);
      const Sums part = widened(rest->at[m][w]);
      EACH(i, 8) total.at[i] += part.at[i];
      gradient->at[m][w] = rounded(total);
    }
}
