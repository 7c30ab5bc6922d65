#include "nn/lines.cl"

// y = x. Naming `awaited` makes the launch follow the one that writes it.
kernel void copy_after(TENSOR(x), TENSOR(y), TENSOR(awaited), int lines, int channels) {
  FOR_EACH_LINE(lines) FOR_EACH_VECTOR {
    store_lanes(load_lanes(THIS_AGENT(x) + line * channels + channel), THIS_AGENT(y) + line * channels + channel);
  }
}
