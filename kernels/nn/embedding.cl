// ids is [count], the table [tokens][channels] and y [count][channels].
#include "nn/lines.cl"

#define AT(name, line) (THIS_AGENT(name) + (line)*channels + channel)
#define LINKS ((global int*)THIS_AGENT(links))

static inline bool is_token(float id, int tokens) { return id >= 0.0f && id < (float)tokens && id == floor(id); }

kernel void embedding(TENSOR(ids), TENSOR(table), TENSOR(y), int count, int channels, int tokens) {
  FOR_EACH_LINE(count) {
    const float id = THIS_AGENT(ids)[line];
    const bool known = is_token(id, tokens);
    FOR_EACH_VECTOR store_lanes(known ? load_lanes(AT(table, (int)id)) : (Lanes)0.0f, AT(y, line));
  }
}

kernel void clear_table(TENSOR(dtable), int channels, int tokens) {
  FOR_EACH_LINE(tokens) FOR_EACH_VECTOR store_lanes((Lanes)0.0f, AT(dtable, line));
}

// The first place from `at` on, in `direction`, that holds `id`; else one outside. It looks at 8 at a time.
static inline int find_token(global const float* ids, int count, float id, int at, int direction) {
  for (; at >= 0 && at < count; at += 8 * direction) {
    int found = -1;
    _Pragma("unroll") for (int i = 7; i >= 0; --i) {
      const int place = clamp(at + i * direction, 0, count - 1);
      if (ids[place] == id) found = place;
    }
    if (found >= 0) return found;
  }
  return count;
}

// `links` [count][2] gets whether each place is its token's first, and the token's next place or `count`.
kernel void link_tokens(TENSOR(ids), TENSOR(links), int count, int tokens) {
  const int at = get_global_id(0);
  if (at >= count) return;
  const float id = THIS_AGENT(ids)[at];
  const bool known = is_token(id, tokens);
  LINKS[2 * at] = known && find_token(THIS_AGENT(ids), count, id, at - 1, -1) == count;
  LINKS[2 * at + 1] = known ? find_token(THIS_AGENT(ids), count, id, at + 1, 1) : count;
}

// A token's first place adds up the gradients of all its places, in order, so nothing needs an atomic.
kernel void embedding_backward(TENSOR(ids), TENSOR(links), TENSOR(dy), TENSOR(dtable), int count, int channels) {
  FOR_EACH_LINE(count) {
    if (LINKS[2 * line]) FOR_EACH_VECTOR {
        global float* row = AT(dtable, (int)THIS_AGENT(ids)[line]);
        Lanes sum = load_lanes(row);
        for (int at = line; at < count; at = LINKS[2 * at + 1]) sum += load_lanes(AT(dy, at));
        store_lanes(sum, row);
      }
  }
}

// y [count][tokens] = x [count][channels] times the table's transpose. A work-item takes one token.
kernel void token_scores(TENSOR(x), TENSOR(table), TENSOR(y), int count, int channels, int tokens) {
  const int token = get_global_id(0);
  for (int line = 0; line < count && token < tokens; ++line) {
    Lanes sum = 0.0f;
    for (int channel = 0; channel < channels; channel += LANES)
      sum += load_lanes(AT(x, line)) * load_lanes(AT(table, token));
    THIS_AGENT(y)[line * tokens + token] = lanes_total(sum);
  }
}
