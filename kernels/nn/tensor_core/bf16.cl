// Rounding to bf16 in plain OpenCL C.

// To the nearest, ties to even.
uint bf16_bits(float value) {
  const uint bits = as_uint(value);
  return isnan(value) ? 0x7FFFu : (bits + 0x7FFFu + ((bits >> 16) & 1u)) >> 16;
}

uint bf16_pair(float low, float high) { return bf16_bits(low) | bf16_bits(high) << 16; }
