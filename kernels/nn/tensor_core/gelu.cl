// GELU in its tanh form.
#include "nn/tensor_core/warp.cl"

#define GELU_LINEAR 0.7978845608f
#define GELU_CUBIC (0.044715f * GELU_LINEAR)
#define GELU_ROOT 0.3292034912f  // the cube root of GELU_CUBIC
#define GELU_GAIN (2.0f * GELU_ROOT)

// GELU_GAIN times the GELU of `sums` plus `bias`, which takes the fewest instructions.
PRIMITIVE Sums scaled_gelu(Sums sums, Columns bias) {
  EACH(i, 8) {
    const Real scaled_bias = GELU_ROOT * bias.at[COLUMN_OF(i)], z = GELU_ROOT * sums.at[i] + scaled_bias;
    sums.at[i] = z * quick_tanh(z * (z * z + GELU_LINEAR / GELU_ROOT)) + z;
  }
  return sums;
}

// Activates `sums`, and takes `gradient` from after the activation to before it.
PRIMITIVE void gelu_backward(Sums* sums, Sums* gradient) {
  EACH(i, 8) {
    const Real x = sums->at[i], gate = 0.5f * quick_tanh(x * (GELU_LINEAR + GELU_CUBIC * (x * x))) + 0.5f;
    const Real activated = x * gate;
    const Real slope = 2.0f * GELU_LINEAR + 6.0f * GELU_CUBIC * (x * x);
    sums->at[i] = activated;
    gradient->at[i] *= (activated - activated * gate) * slope + gate;
  }
}
