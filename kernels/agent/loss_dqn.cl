// DQN: half the squared error. A row is one number, the expected return in output units.

#include "agent/loss_pair.cl"

void prepare_rows(local float* rows, local float2* normalisers, int count) {}

float pair_loss(const Pair pair) {
  if (LANE != 0) return 0.0f;
  const float excess = pair.trained[0] - (output_shift(pair) + pair.discount * pair.target[0]);
  pair.trained[0] = excess;
  return 0.5f * excess * excess;
}

Run target_mass(Run values, int j) { return padded((Run)(1.0f), j, ROW, 0.0f); }
Run target_atom(Run values, int j) { return MIDDLE_ATOM + values * ATOMS_PER_OUTPUT; }
