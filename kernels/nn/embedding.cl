// ids is [count], the table [tokens][channels] and y [count][channels].
#include "nn/lines.cl"

kernel void embedding(TENSOR(ids), TENSOR(table), TENSOR(y), int count, int channels, int tokens) {
  FOR_EACH_LINE(count) {
    const float id = THIS_AGENT(ids)[line];
    const bool known = id >= 0.0f && id < (float)tokens && id == floor(id);
    FOR_EACH_VECTOR {
      const Lanes values = known ? load_lanes(THIS_AGENT(table) + (int)id * channels + channel) : (Lanes)0.0f;
      store_lanes(values, THIS_AGENT(y) + line * channels + channel);
    }
  }
}

// Each token gathers its own gradients, in order, so nothing needs an atomic.
kernel void embedding_backward(TENSOR(ids), TENSOR(dy), TENSOR(dtable), int count, int channels, int tokens) {
  FOR_EACH_LINE(tokens) FOR_EACH_VECTOR {
    Lanes sum = 0.0f;
    for (int i = 0; i < count; ++i) {
      if (THIS_AGENT(ids)[i] == (float)line) sum += load_lanes(THIS_AGENT(dy) + i * channels + channel);
    }
    store_lanes(sum, THIS_AGENT(dtable) + line * channels + channel);
  }
}
