// A warp's primitives as NVIDIA instructions, for compute capability 8.0 and later. emulated.cl is their plain twin.

// Broadcast, so that the compiler knows that all lanes take the same branches.
INLINE int warp_index(void) {
  int warp;
  asm volatile("shfl.sync.idx.b32 %0, %1, 0, 31, -1;" : "=r"(warp) : "r"((int)get_local_id(0) >> 5));
  return warp;
}

INLINE void mma_16x8x16(Real* sums, Tile left, Word low, Word high) {
  asm volatile(
      "mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
      : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
      : "r"(left.at[0]), "r"(left.at[1]), "r"(left.at[2]), "r"(left.at[3]), "r"(low), "r"(high));
}

INLINE Word transpose_8x8(Word pairs) {
  Word result;
  asm volatile("movmatrix.sync.aligned.m8n8.trans.b16 %0, %1;" : "=r"(result) : "r"(pairs));
  return result;
}

// The value of lane `lane ^ mask`.
INLINE Real exchange(Real value, int mask) {
  Real result;
  asm volatile("shfl.sync.bfly.b32 %0, %1, %2, 31, -1;" : "=f"(result) : "f"(value), "r"(mask));
  return result;
}

INLINE Word round_pair(Real low, Real high) {
  Word result;
  asm("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(result) : "f"(high), "f"(low));
  return result;
}

INLINE Real larger(Real first, Real second) { return fmax(first, second); }

#define APPROXIMATION(name, instruction)                     \
  INLINE Real name(Real value) {                             \
    Real result;                                             \
    asm(instruction " %0, %1;" : "=f"(result) : "f"(value)); \
    return result;                                           \
  }
APPROXIMATION(quick_exp2, "ex2.approx.ftz.f32")
APPROXIMATION(quick_tanh, "tanh.approx.f32")
APPROXIMATION(quick_rsqrt, "rsqrt.approx.ftz.f32")
APPROXIMATION(quick_inverse, "rcp.approx.ftz.f32")

// Memory that nothing writes during the launch, so the load may move ahead of any store.
INLINE uint4 read_only(global const uint4* address) {
  uint x, y, z, w;
  asm("ld.global.nc.v4.u32 {%0,%1,%2,%3}, [%4];" : "=r"(x), "=r"(y), "=r"(z), "=r"(w) : "l"(address));
  return (uint4)(x, y, z, w);
}
