// y = x under one update's mask. The backward pass is the same kernel on the gradient, so no mask is stored.
#include "nn/epilogue.cl"
typedef LaneWords MaskWords;
#include "nn/dropout_mask.cl"

constant uint lane_numbers[16] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};

// `next_key` and `next_count` may be empty.
kernel void dropout(EPILOGUE, TENSOR(x), TENSOR(key), TENSOR(count), TENSOR(next_key), TENSOR(next_count), int lines,
                    int channels, uint threshold, float scale) {
  const float4 state = read_mask_state(THIS_AGENT(key), THIS_AGENT(count));
  const uint2 salt = mask_salt(state);
  FOR_EACH_LINE(lines) FOR_EACH_VECTOR {
    const int at = line * channels + channel;
    const LaneWords words = mask_words(salt, load_unaligned(lane_numbers) + (uint)at);
    const Lanes factors = select((Lanes)scale, (Lanes)0.0f, words < threshold);
    FINISH(load_lanes(THIS_AGENT(x) + at) * factors, at);
  }
  if (next_count_memory && get_global_id(0) == 0)
    write_next_mask_state(state, THIS_AGENT(next_key), THIS_AGENT(next_count));
}
