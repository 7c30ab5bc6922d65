// Dropout's mask, which every engine draws alike. The includer defines MaskWords, a uint or a vector of them.
// A layer's state is its key and its count of updates, two floats each. The count has 2^24 units to its second float's
// one, so both stay exact.
#include "common/random.cl"

static inline float4 read_mask_state(global const float* key, global const float* count) {
  return (float4)(key[0], key[1], count[0], count[1]);
}

// The optimizer replaces all of the state with this, the unchanged key too.
static inline void write_next_mask_state(float4 state, global float* key, global float* count) {
  const uint low = (uint)state.z + 1;
  key[0] = state.x, key[1] = state.y;
  count[0] = (float)(low & 0xFFFFFF), count[1] = state.w + (float)(low >> 24);
}

static inline uint2 mask_salt(float4 state) {
  return random_words(upsample(as_uint(state.x), as_uint(state.y)), (uint)state.w, (uint)state.z, 0).xy;
}

// A bijection of 32-bit words that mixes all their bits. Unlike Philox, it is cheap in vectors.
static inline MaskWords scramble(MaskWords words) {
  words = (words ^ (words >> 16)) * 0x85EBCA6Bu;
  words = (words ^ (words >> 13)) * 0xC2B2AE35u;
  return words ^ (words >> 16);
}

// A value is dropped where the word for its place in the tensor is below rate * 2^32.
static inline MaskWords mask_words(uint2 salt, MaskWords places) {
  return scramble(scramble(places ^ salt.x) + salt.y);
}
