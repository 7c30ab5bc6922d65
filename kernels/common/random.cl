// Counter-based random numbers (Philox 4x32, 10 rounds). barq/kernels/random.hpp gives the same values on the host.

// Four independent words for one (seed, purpose, step, index).
uint4 random_words(ulong seed, uint purpose, uint step, uint index) {
  uint4 words = (uint4)(index, step, purpose, 0u);
  uint2 key = (uint2)((uint)seed, (uint)(seed >> 32));
  for (int turn = 0; turn < 10; ++turn) {
    words = (uint4)(mul_hi(0xCD9E8D57u, words.z) ^ words.y ^ key.x, 0xCD9E8D57u * words.z,
                    mul_hi(0xD2511F53u, words.x) ^ words.w ^ key.y, 0xD2511F53u * words.x);
    key += (uint2)(0x9E3779B9u, 0xBB67AE85u);
  }
  return words;
}

// Uniform in [0, 1).
float random_unit(uint word) { return (float)(word >> 8) * 0x1p-24f; }

// Uniform in [0, bound).
uint random_below(uint word, uint bound) { return mul_hi(word, bound); }
