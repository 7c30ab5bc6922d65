// y = x under one update's mask. The backward pass is the same kernel on the gradient, so no mask is stored.
#include "common/random.cl"
#include "nn/epilogue.cl"

constant uint lane_numbers[16] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};

// A bijection of 32-bit words that mixes all their bits. Unlike Philox, it is cheap in vectors.
LaneWords scramble(LaneWords words) {
  words = (words ^ (words >> 16)) * 0x85EBCA6Bu;
  words = (words ^ (words >> 13)) * 0xC2B2AE35u;
  return words ^ (words >> 16);
}

// `key` and `count` are two floats each. The count has 2^24 units to its second float's one, so both stay exact.
// `next_count` may be empty. A value is dropped where its word is below `threshold`.
kernel void dropout(EPILOGUE, TENSOR(x), TENSOR(key), TENSOR(count), TENSOR(next_count), int lines, int channels,
                    uint threshold, float scale) {
  const uint low = (uint)THIS_AGENT(count)[0], high = (uint)THIS_AGENT(count)[1];
  const ulong seed = upsample(as_uint(THIS_AGENT(key)[0]), as_uint(THIS_AGENT(key)[1]));
  const uint4 salt = random_words(seed, high, low, 0);
  FOR_EACH_LINE(lines) FOR_EACH_VECTOR {
    const int at = line * channels + channel;
    const LaneWords words = scramble(scramble((load_unaligned(lane_numbers) + (uint)at) ^ salt.x) + salt.y);
    const Lanes factors = select((Lanes)scale, (Lanes)0.0f, words < threshold);
    FINISH(load_lanes(THIS_AGENT(x) + at) * factors, at);
  }
  if (next_count_memory && get_global_id(0) == 0) {
    THIS_AGENT(next_count)[0] = (float)((low + 1) & 0xFFFFFF);
    THIS_AGENT(next_count)[1] = (float)(high + ((low + 1) >> 24));
  }
}
