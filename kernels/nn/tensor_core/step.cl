// Packs fp32 parameters as the tensor-core kernels read them, alone or fused with the optimizer's step.
// A work-group of 256 takes a strip of 16 x 64 values, which `sources` names by their index among the parameters or as
// -1 for a zero. A strip is four weight tiles [inputs][outputs], or 1,024 floats of the vectors.
#include "nn/tensor_core/bf16.cl"

#define STRIP_KERNEL kernel __attribute__((reqd_work_group_size(256, 1, 1))) void
#define MATRIX_STRIPS (STRIPS - VECTOR_TILES / 64)
#define PITCH 68

// The last agents come first, since their gradients are the likeliest to be cached.
size_t own_agent(void) { return get_num_groups(1) - 1 - get_group_id(1); }

// A work-item has four of the strip's values, in the order of their floats.
int4 own_sources(global const int4* sources) { return sources[get_global_id(0)]; }

// Each fp32 value passes once an update, and should leave the L2 cache to the gradients and the packed weights.
#if EMULATED
#define load_once(address) (*(address))
#define load_four_once(address) (*(global const float4*)(address))
#define store_once(address, value) (*(address) = (value))
#define store_four_once(address, four) (*(global float4*)(address) = (four))
#else
float load_once(global const float* address) {
  float value;
  __asm__ volatile("ld.global.cs.f32 %0, [%1];" : "=f"(value) : "l"(address));
  return value;
}
float4 load_four_once(global const float* address) {
  float x, y, z, w;
  __asm__ volatile("ld.global.cs.v4.f32 {%0,%1,%2,%3}, [%4];" : "=f"(x), "=f"(y), "=f"(z), "=f"(w) : "l"(address));
  return (float4)(x, y, z, w);
}
void store_once(global float* address, float value) {
  __asm__ volatile("st.global.cs.f32 [%0], %1;" ::"l"(address), "f"(value));
}
void store_four_once(global float* address, float4 four) {
  __asm__ volatile("st.global.cs.v4.f32 [%0], {%1,%2,%3,%4};" ::"l"(address), "f"(four.x), "f"(four.y), "f"(four.z),
                   "f"(four.w));
}
#endif

// Most are, and move in one access.
bool are_neighbours(int4 at) { return (at.x & 3) == 0 && at.y == at.x + 1 && at.z == at.x + 2 && at.w == at.x + 3; }

float4 gather(global const float* values, int4 at) {
  return (float4)(at.x < 0 ? 0.0f : load_once(values + at.x), at.y < 0 ? 0.0f : load_once(values + at.y),
                  at.z < 0 ? 0.0f : load_once(values + at.z), at.w < 0 ? 0.0f : load_once(values + at.w));
}

// `places` is [strips][4 tiles]: each tile's index among the matrices. Gives that of this work-item's warp, or -1.
int own_place(global const int* places) {
  const int item = get_local_id(0), index = get_group_id(0);
  return index < MATRIX_STRIPS && item < 128 ? places[4 * index + item / 32] : -1;
}

void pack_strip(float4 values, int frozen, local float4* strip, int place, global uint4* matrices,
                global float* vectors) {
  const size_t agent = own_agent();
  const int item = get_local_id(0), index = get_group_id(0), lane = item % 32;
  strip[item / 16 * (PITCH / 4) + item % 16] = values;
  barrier(CLK_LOCAL_MEM_FENCE);
  if (index >= MATRIX_STRIPS) {
    ((global float4*)vectors)[(2 * agent + frozen) * VECTOR_TILES * 4 + (index - MATRIX_STRIPS) * 256 + item] = values;
  }
  if (place < 0) return;
  local const float* upper = (local const float*)strip + item / 8 * 4 + lane / 4 % 2 + 2 * (lane % 4) * PITCH;
  local const float* lower = upper + 2;
  matrices[((2 * agent + frozen) * MATRIX_TILES + place) * 32 + lane] =
      (uint4)(bf16_pair(upper[0], upper[PITCH]), bf16_pair(upper[8 * PITCH], upper[9 * PITCH]),
              bf16_pair(lower[0], lower[PITCH]), bf16_pair(lower[8 * PITCH], lower[9 * PITCH]));
}

STRIP_KERNEL pack_weights(global const int4* restrict sources, global const int* restrict places,
                          global uint4* restrict matrices, global float* restrict vectors,
                          global const float* restrict weights, int frozen) {
  local float4 strip[4 * PITCH];
  pack_strip(gather(weights + own_agent() * PARAMETERS, own_sources(sources)), frozen, strip, own_place(places),
             matrices, vectors);
}

#ifdef OPTIMIZER_KIND
#define OPTIMIZER_LANES 4
#include "nn/optimizer_rule.cl"

void put_back(global float* values, int4 at, float4 four) {
  if (are_neighbours(at)) {
    store_four_once(values + at.x, four);
    return;
  }
  if (at.x >= 0) store_once(values + at.x, four.x);
  if (at.y >= 0) store_once(values + at.y, four.y);
  if (at.z >= 0) store_once(values + at.z, four.z);
  if (at.w >= 0) store_once(values + at.w, four.w);
}

// `squares` is [agents][SQUARES], from weight_gradients.
STRIP_KERNEL step_and_pack(global const int4* restrict sources, global const int* restrict places,
                           global uint4* restrict matrices, global float* restrict vectors,
                           global const OptimizerSettings* settings, global OptimizerState* states,
                           global const float* restrict squares, global const float* restrict gradients,
                           global float* restrict online, global float* restrict frozen,
                           global float* restrict first_moments, global float* restrict second_moments) {
  local float4 strips[2][4 * PITCH];
  local float parts[32];
  local Step shared_plan;
  const size_t agent = own_agent(), arena = agent * PARAMETERS;
  const int item = get_local_id(0), has_second = OPTIMIZER_KIND != OPTIMIZER_SGD;

  // These loads are under way while the first work-items work out the step.
  const int4 at = own_sources(sources);
  const int place = own_place(places);
  float4 gradient, weights, first, second = 0.0f;
  if (are_neighbours(at)) {
    gradient = load_four_once(gradients + arena + at.x), weights = load_four_once(online + arena + at.x);
    first = load_four_once(first_moments + arena + at.x);
    if (has_second) second = load_four_once(second_moments + arena + at.x);
  } else {
    gradient = gather(gradients + arena, at), weights = gather(online + arena, at);
    first = gather(first_moments + arena, at);
    if (has_second) second = gather(second_moments + arena, at);
  }

  if (item < 32) {
    float part = 0.0f;
    for (int i = item; i < SQUARES; i += 32) part += squares[agent * SQUARES + i];
    parts[item] = part;
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  if (item == 0) {
    float total = 0.0f;
    for (int i = 0; i < 32; ++i) total += parts[i];
    shared_plan = plan_step(settings + agent, states + agent, total);
    if (get_group_id(0) == 0) finish_update(states + agent, total);
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  const Step plan = shared_plan;

  if (plan.steps) {
    weights = select(step_weights(&plan, weights, gradient, &first, &second), 0.0f, at < 0);
    put_back(online + arena, at, weights);
    put_back(first_moments + arena, at, first);
    if (has_second) put_back(second_moments + arena, at, second);
  }
  pack_strip(weights, 0, strips[0], place, matrices, vectors);
  if (plan.follow_share > 0.0f) {
    if (plan.follow_share < 1.0f) {
      const float4 behind = gather(frozen + arena, at);
      weights = behind + plan.follow_share * (weights - behind);
    }
    put_back(frozen + arena, at, weights);
    pack_strip(weights, 1, strips[1], place, matrices, vectors);
  }
}
#endif
