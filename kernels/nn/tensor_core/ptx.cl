// A warp's primitives as NVIDIA instructions, for compute capability 8.0 and later. emulated.cl is their plain twin.

// Broadcast, so that the compiler knows that all lanes take the same branches.
INLINE int warp_index(void) {
  int warp;
  __asm__ volatile("shfl.sync.idx.b32 %0, %1, 0, 31, -1;" : "=r"(warp) : "r"((int)get_local_id(0) >> 5));
  return warp;
}

INLINE void mma_16x8x16(Real* sums, Tile left, Word low, Word high) {
  __asm__ volatile(
      "mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
      : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
      : "r"(left.at[0]), "r"(left.at[1]), "r"(left.at[2]), "r"(left.at[3]), "r"(low), "r"(high));
}

INLINE Word transpose_8x8(Word pairs) {
  Word result;
  __asm__ volatile("movmatrix.sync.aligned.m8n8.trans.b16 %0, %1;" : "=r"(result) : "r"(pairs));
  return result;
}

// Hidden from the compiler, which would else move constant offsets away from the instruction that can hold them.
INLINE uint local_address(local const uint4* rows, Index row) {
  uint address;
  __asm__("mov.u32 %0, %1;" : "=r"(address) : "r"((uint)(size_t)rows + 16 * row));
  return address;
}

// Four 8 x 8 matrices from local memory. Lanes 8j to 8j + 7 name the rows of matrix j, each 16 bytes, among those from
// `rows[first]` on.
#define MATRIX_LOAD(name, instruction)                                                        \
  INLINE Tile name(local const uint4* rows, int first, Index row) {                           \
    Tile tile;                                                                                \
    __asm__ volatile(instruction " {%0,%1,%2,%3}, [%4];"                                      \
                     : "=r"(tile.at[0]), "=r"(tile.at[1]), "=r"(tile.at[2]), "=r"(tile.at[3]) \
                     : "r"(local_address(rows, row) + 16 * first));                           \
    return tile;                                                                              \
  }
MATRIX_LOAD(load_matrices_from, "ldmatrix.sync.aligned.m8n8.x4.shared.b16")
MATRIX_LOAD(load_transposed_matrices_from, "ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16")

// Every row of an 8 x 8 matrix becomes its row `row`.
INLINE Word repeat_row(Word pairs, int row) {
  Word result;
  __asm__ volatile("shfl.sync.idx.b32 %0, %1, %2, 31, -1;"
                   : "=r"(result)
                   : "r"(pairs), "r"(4 * row + ((int)get_local_id(0) & 3)));
  return result;
}

// The value of lane `lane ^ mask`.
INLINE Real exchange(Real value, int mask) {
  Real result;
  __asm__ volatile("shfl.sync.bfly.b32 %0, %1, %2, 31, -1;" : "=f"(result) : "f"(value), "r"(mask));
  return result;
}

// Values below zero become zero.
INLINE Word round_positive_pair(Real low, Real high) {
  Word result;
  __asm__("cvt.rn.relu.bf16x2.f32 %0, %1, %2;" : "=r"(result) : "f"(high), "f"(low));
  return result;
}

INLINE Real larger(Real first, Real second) { return fmax(first, second); }

#define APPROXIMATION(name, instruction)                         \
  INLINE Real name(Real value) {                                 \
    Real result;                                                 \
    __asm__(instruction " %0, %1;" : "=f"(result) : "f"(value)); \
    return result;                                               \
  }
APPROXIMATION(quick_exp2, "ex2.approx.ftz.f32")
APPROXIMATION(quick_tanh, "tanh.approx.f32")
APPROXIMATION(quick_rsqrt, "rsqrt.approx.ftz.f32")
APPROXIMATION(quick_inverse, "rcp.approx.ftz.f32")

// Memory that nothing writes during the launch, so the load may move ahead of any store.
INLINE uint4 load_unchanging(global const uint4* address) {
  uint x, y, z, w;
  __asm__("ld.global.nc.v4.u32 {%0,%1,%2,%3}, [%4];" : "=r"(x), "=r"(y), "=r"(z), "=r"(w) : "l"(address));
  return (uint4)(x, y, z, w);
}

// For tiles that pass through once, and should not push the weights out of the L1 cache.
INLINE uint load_passing(global const uint* address) {
  uint word;
  __asm__ volatile("ld.global.L1::no_allocate.u32 %0, [%1];" : "=r"(word) : "l"(address));
  return word;
}

INLINE void store_passing(global uint* address, uint word) {
  __asm__ volatile("st.global.L1::no_allocate.u32 [%0], %1;" ::"l"(address), "r"(word));
}

// Without the branch that the compiler would make.
INLINE void store_if(int wanted, global float* address, float value) {
  __asm__ volatile("{ .reg .pred p; setp.ne.s32 p, %0, 0; @p st.global.f32 [%1], %2; }" ::"r"(wanted), "l"(address),
                   "f"(value));
}

// Asks for `count` tiles to be brought into the L2 cache. They need not exist.
INLINE void prefetch_tiles(global const uint4* first, int count) {
  for (int line = get_local_id(0) & 31; line < 4 * count; line += 32) {
    __asm__ volatile("prefetch.global.L2 [%0];" ::"l"(first + 8 * line));
  }
}

// Barriers for local memory: among a warp's lanes, and among `warps` warps that share the number `team`.
INLINE void await_lanes(void) { __asm__ volatile("bar.warp.sync -1;" ::: "memory"); }
#define await_team(team, warps) __asm__ volatile("bar.sync %0, %1;" ::"r"((team) + 1), "n"(32 * (warps)) : "memory")

// Copies to local memory that run in the background. A lane may read what it copied once it has waited for that batch.
INLINE void copy_soon(local uint4* to, global const uint4* from) {
  __asm__ volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"((uint)(size_t)to), "l"(from) : "memory");
}
// The warp copies tile number `tile` of both places. Its lanes' addresses are hidden as in local_address.
INLINE void copy_tile_soon(local uint4* to, global const uint4* from, int tile) {
  const int lane = get_local_id(0) & 31;
  ulong source;
  __asm__("mov.u64 %0, %1;" : "=l"(source) : "l"(from + lane));
  __asm__ volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(local_address(to, lane) + 512 * tile),
                   "l"(source + 512 * tile)
                   : "memory");
}
INLINE void close_batch(void) { __asm__ volatile("cp.async.commit_group;" ::: "memory"); }
#define await_all_batches_but(newest) __asm__ volatile("cp.async.wait_group %0;" ::"n"(newest) : "memory")
