// GELU in its tanh form.
#include "nn/tensor_core/warp.cl"

#define GELU_LINEAR 0.7978845608f
#define GELU_CUBIC (0.044715f * GELU_LINEAR)

INLINE Real gelu_tanh(Real x) { return quick_tanh(x * (GELU_LINEAR + GELU_CUBIC * (x * x))); }

INLINE Sums gelu(Sums sums) {
  EACH(i, 8) {
    const Real half_x = 0.5f * sums.at[i];
    sums.at[i] = half_x * gelu_tanh(sums.at[i]) + half_x;
  }
  return sums;
}

// Activates `sums`, and takes `gradient` from after the activation to before it.
INLINE void gelu_backward(Sums* sums, Sums* gradient) {
  EACH(i, 8) {
    const Real x = sums->at[i], gate = 0.5f * gelu_tanh(x) + 0.5f, activated = x * gate;
    const Real slope = 2.0f * GELU_LINEAR + 6.0f * GELU_CUBIC * (x * x);
    sums->at[i] = activated;
    gradient->at[i] *= (activated - activated * gate) * slope + gate;
  }
}
