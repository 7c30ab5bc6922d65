// The activations and their slopes. The includer defines the type `lanes`, MAD(a, b, c) and exp_lanes.

enum { RELU, LEAKY_RELU, GELU, SILU, TANH, SIGMOID, NO_ACTIVATION };

// Written as products with x so that a NaN passes through.
static inline __attribute__((always_inline)) lanes activate(int kind, lanes x, lanes* slope) {
  const lanes one = 1.0f;
  if (kind <= LEAKY_RELU) {
    *slope = x > 0.0f ? one : (lanes)(kind == RELU ? 0.0f : 0.01f);
    return x * *slope;
  }
  // The others are built on sigmoid(gain * x); tanh(u) is 2 sigmoid(2u) - 1.
  const float linear = kind == GELU ? 1.5957691216f : kind == TANH ? 2.0f : 1.0f;
  const float cubic = kind == GELU ? 1.5957691216f * 0.044715f : 0.0f;
  const lanes square = x * x;
  const lanes gate = one / (one + exp_lanes(x * MAD(square, (lanes)(-cubic), (lanes)(-linear))));
  const lanes gate_slope = MAD(-gate, gate, gate) * MAD(square, (lanes)(3 * cubic), (lanes)(linear));
  if (kind <= SILU) {
    *slope = MAD(x, gate_slope, gate);
    return x * gate;
  }
  *slope = gate_slope * linear;
  return MAD(gate, (lanes)(linear), (lanes)(1.0f - linear));
}
