// The softmax of one group of `count` values, for both styles.

static inline void softmax_group(global const float* x, global float* y, int count, float scale) {
  float largest = x[0], total = 0;
  for (int i = 1; i < count; ++i) largest = fmax(largest, x[i]);
  for (int i = 0; i < count; ++i) total += y[i] = exp((x[i] - largest) * scale);
  for (int i = 0; i < count; ++i) y[i] /= total;
}

static inline void softmax_group_backward(global const float* y, global const float* dy, global float* dx, int count,
                                          float scale) {
  float expected = 0;
  for (int i = 0; i < count; ++i) expected += y[i] * dy[i];
  for (int i = 0; i < count; ++i) dx[i] = scale * y[i] * (dy[i] - expected);
}
