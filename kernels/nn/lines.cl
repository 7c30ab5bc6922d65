// One body for both kernel styles, for layers that walk a tensor as [lines][channels] in vectors of LANES channels.
// The host's LineKernels (nn/src/layers/line_kernels.hpp) chooses LANES, which divides the channels, and the grid.
#include "nn/tensor.cl"

#if LANES == 1
typedef float Lanes;
typedef int LaneInts;
typedef uint LaneWords;
#define load_unaligned(at) (*(at))
#else
#define LINES_PASTE(name, lanes) name##lanes
#define LINES_VECTOR(name, lanes) LINES_PASTE(name, lanes)
typedef LINES_VECTOR(float, LANES) Lanes;
typedef LINES_VECTOR(int, LANES) LaneInts;
typedef LINES_VECTOR(uint, LANES) LaneWords;
#define load_unaligned(at) LINES_VECTOR(vload, LANES)(0, at)
#endif

// Every tensor starts on a multiple of LANES floats. A GPU moves a vector in one access only if its type says so.
#if CPU_STYLE && LANES > 1
#define load_lanes(at) load_unaligned(at)
#define store_lanes(values, at) LINES_VECTOR(vstore, LANES)(values, 0, at)
#else
#define load_lanes(at) (*(global const Lanes*)(at))
#define store_lanes(values, at) (*(global Lanes*)(at) = (values))
#endif

static inline float lanes_total(Lanes values) {
#if LANES == 16
  const float8 eight = values.lo + values.hi;
#elif LANES == 8
  const float8 eight = values;
#endif
#if LANES >= 8
  const float4 four = eight.lo + eight.hi;
#elif LANES == 4
  const float4 four = values;
#endif
#if LANES >= 4
  return (four.x + four.z) + (four.y + four.w);
#elif LANES == 2
  return values.x + values.y;
#else
  return values;
#endif
}

#define THIS_AGENT(name) AGENT(name, get_global_id(1))

// FOR_EACH_LINE { ... FOR_EACH_VECTOR { ... } } sets `line` and `channel`, and needs the variable `channels`.
// A CPU's work-item takes a run of whole lines, and a GPU's takes one vector.
#if CPU_STYLE
#define FOR_EACH_LINE(lines)                                                                                      \
  for (int run = ((lines)-1) / get_num_groups(0) + 1, line = get_group_id(0) * run, end = min(lines, line + run); \
       line < end; ++line)
#define FOR_EACH_VECTOR for (int channel = 0; channel < channels; channel += LANES)
#else
#define FOR_EACH_LINE(lines)                                           \
  const int line = (uint)get_global_id(0) / (channels / LANES),        \
            channel = (int)get_global_id(0) * LANES - line * channels; \
  if (line < (lines))
#define FOR_EACH_VECTOR
#endif
