// Rounding to bf16: to the nearest, ties to even.

uint bf16_bits(float value) {
  const uint bits = as_uint(value);
  return isnan(value) ? 0x7FFFu : (bits + 0x7FFFu + ((bits >> 16) & 1u)) >> 16;
}

uint bf16_pair(float low, float high) {
#if EMULATED
  return bf16_bits(low) | bf16_bits(high) << 16;
#else
  uint pair;
  __asm__("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(high), "f"(low));
  return pair;
#endif
}
