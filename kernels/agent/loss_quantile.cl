// Quantile regression with the Huber loss. A row is evenly spaced quantiles of the return, in output units.

#include "agent/loss_pair.cl"

// The loss is quadratic within this many output units of 0.
#define HUBER_WIDTH 0.1f

void prepare_rows(local float* rows, local float2* normalisers, int count) {}

float pair_loss(const Pair pair) {
  const float shift = output_shift(pair);
  float loss = 0.0f;
  // All lanes take every turn, since PoCL 5 runs the inner loop as if they did.
  for (int first = 0; first < ROW; first += LANES) {
    const int i = first + LANE;
    const float own = i < ROW ? pair.trained[i] : 0.0f, level = ((float)i + 0.5f) / ROW;
    float gradient = 0.0f, own_loss = 0.0f;
    for (int j = 0; j < ROW; ++j) {
      const float excess = own - (shift + pair.discount * pair.target[j]);
      const float side = excess > 0.0f ? 1.0f - level : level;
      const float slope = min(max(excess * (1.0f / HUBER_WIDTH), -1.0f), 1.0f);
      gradient += side * slope;
      own_loss += side * slope * (excess - 0.5f * HUBER_WIDTH * slope);
    }
    if (i < ROW) {
      pair.trained[i] = gradient * (1.0f / ROW);
      loss += own_loss;
    }
  }
  return loss * (1.0f / ROW);
}

Run target_mass(Run values, int j) { return padded((Run)(1.0f / ROW), j, ROW, 0.0f); }
Run target_atom(Run values, int j) { return MIDDLE_ATOM + values * ATOMS_PER_OUTPUT; }
