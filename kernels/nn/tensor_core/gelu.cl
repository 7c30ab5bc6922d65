// GELU in its tanh form.
#include "nn/tensor_core/warp.cl"

#define GELU_LINEAR 0.7978845608f
#define GELU_CUBIC (0.044715f * GELU_LINEAR)

// Of `sums` plus `bias`. It works on halves, so that adding the bias costs no instruction of its own.
PRIMITIVE Sums gelu(Sums sums, Columns bias) {
  EACH(i, 8) {
    const Real half_bias = 0.5f * bias.at[COLUMN_OF(i)], half_x = 0.5f * sums.at[i] + half_bias;
    sums.at[i] = half_x * quick_tanh(half_x * (2.0f * GELU_LINEAR + 8.0f * GELU_CUBIC * (half_x * half_x))) + half_x;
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
