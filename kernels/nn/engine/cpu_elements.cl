// The cpu style's ops on single elements, and its layer norm.
#include "nn/engine/cpu_vectors.cl"
// activation.cl needs the vectors.
#include "nn/engine/activation.cl"

// Runs `body` for each vector of `count` floats, with `i` its start and `left` at least LANES in all but the last.
#define EACH_VECTOR(count, body)                      \
  {                                                   \
    long i = 0;                                       \
    ROLLED for (; i + LANES <= (count); i += LANES) { \
      const int left = LANES;                         \
      body;                                           \
    }                                                 \
    if (i < (count)) {                                \
      const int left = (count)-i;                     \
      body;                                           \
    }                                                 \
  }
#define GET(from) load_part_lanes((from) + i, left)
#define PUT(to, value) store_part_lanes(value, (to) + i, left)

OUTLINE void copy_floats(global const float* x, global float* y, int count) EACH_VECTOR(count, PUT(y, GET(x)));

OUTLINE void zero_floats(global float* y, int count) EACH_VECTOR(count, PUT(y, (lanes)0.0f));

OUTLINE void add_floats(global const float* a, global const float* b, global float* y, int count)
    EACH_VECTOR(count, PUT(y, GET(a) + GET(b)));

OUTLINE void multiply_floats(global const float* a, global const float* b, global float* y, int count)
    EACH_VECTOR(count, PUT(y, GET(a) * GET(b)));

// Four vectors at a time, as one alone would wait on the long chain of the exponential.
INLINE long activate_fours(const int kind, const bool sloped, global const float* x, global float* y,
                           global float* slopes, int count) {
  long i = 0;
  ROLLED for (; i + 4 * LANES <= count; i += 4 * LANES) {
    lanes values[4], slope[4];
    UNROLL for (int v = 0; v < 4; ++v) values[v] = activate(kind, load_lanes(x + i + v * LANES), slope + v);
    UNROLL for (int v = 0; v < 4; ++v) {
      store_lanes(values[v], y + i + v * LANES);
      if (sloped) store_lanes(slope[v], slopes + i + v * LANES);
    }
  }
  return i;
}

// y may be x, and slopes may be null.
OUTLINE void activate_floats(int kind, global const float* x, global float* y, global float* slopes, int count) {
  long done = 0;
  if (kind == GELU && slopes) done = activate_fours(GELU, true, x, y, slopes, count);
  if (kind == GELU && !slopes) done = activate_fours(GELU, false, x, y, slopes, count);
  if (kind == RELU) done = activate_fours(RELU, slopes != 0, x, y, slopes, count);
  ROLLED for (long i = done; i < count; i += LANES) {
    const int left = count - i;
    lanes slope;
    PUT(y, activate(kind, GET(x), &slope));
    if (slopes) PUT(slopes, slope);
  }
}

// The lanes of x - mean that lie inside the step, and zeros after them.
INLINE lanes centred(lanes x, float mean, int left) {
  if (left >= LANES) return x - mean;
  return LANE_NUMBERS < (float)left ? x - mean : (lanes)0.0f;
}

// Each step's mean and 1 / deviation. Separate loops over the steps let the processor overlap their sums.
OUTLINE void step_moments(global const float* x, int steps, long channels, float epsilon, global float* means,
                          global float* scales) {
  const float share = 1.0f / channels;
  ROLLED for (int step = 0; step < steps; ++step) {
    lanes total = 0.0f;
    EACH_VECTOR(channels, total += GET(x + step * channels));
    means[step] = sum_lanes(total) * share;
  }
  ROLLED for (int step = 0; step < steps; ++step) {
    const float mean = means[step];
    lanes total = 0.0f;
    EACH_VECTOR(channels, const lanes value = centred(GET(x + step * channels), mean, left); total += value * value);
    scales[step] = sum_lanes(total) * share + epsilon;
  }
  ROLLED for (int step = 0; step < steps; step += LANES)
      store_lanes(1.0f / sqrt(load_lanes(scales + step)), scales + step);
}

// `scratch` has room for 2 * steps + LANES floats.
OUTLINE void norm(global const float* x, global const float* gain, global const float* bias, global float* y, int steps,
                  long channels, float epsilon, global float* scratch) {
  step_moments(x, steps, channels, epsilon, scratch, scratch + steps);
  ROLLED for (int step = 0; step < steps; ++step, x += channels, y += channels) {
    const float mean = scratch[step], scale = scratch[steps + step];
    EACH_VECTOR(channels, PUT(y, (GET(x) - mean) * scale * GET(gain) + GET(bias)));
  }
}

// Adds to gain_gradient. `addend` may be null.
OUTLINE void norm_backward(global const float* x, global const float* gain, global const float* dy,
                           global const float* addend, global float* dx, global float* gain_gradient, int steps,
                           long channels, float epsilon, global float* scratch) {
  step_moments(x, steps, channels, epsilon, scratch, scratch + steps);
  const float share = 1.0f / channels;
  ROLLED for (int step = 0; step < steps; ++step, x += channels, dy += channels, dx += channels) {
    const float mean = scratch[step], scale = scratch[steps + step];
    lanes plain = 0.0f, weighted = 0.0f;
    EACH_VECTOR(channels, const lanes by_unit = GET(dy) * ((GET(x) - mean) * scale);
                PUT(gain_gradient, GET(gain_gradient) + by_unit); plain += GET(dy) * GET(gain);
                weighted += by_unit * GET(gain));
    const float shift = sum_lanes(plain) * share, tilt = sum_lanes(weighted) * share * scale;
    EACH_VECTOR(channels, const lanes value = (GET(dy) * GET(gain) - shift - (GET(x) - mean) * tilt) * scale;
                PUT(dx, addend ? value + GET(addend + step * channels) : value));
  }
}
