// C51: the cross-entropy from the projected target distribution. A row is a logit for each atom.

#include "agent/loss_pair.cl"
#include "agent/projection.cl"

void prepare_rows(local float* rows, local float2* normalisers, int count) {
  GROUP_FOR(row, count) normalisers[row] = softmax(rows + row * STRIDE);
  SYNC();
}

float pair_loss(const Pair pair) {
  local float* wanted = pair.spare;
  local float* logits = pair.spare + STRIDE;
  load_row(logits, pair.outputs, pair.action);
  project(wanted, pair.target, pair.shift, pair.discount);
  const float top = (*pair.normaliser).x, log_sum = log((*pair.normaliser).y);
  Run loss = 0.0f;
  RUN_FOR(i, ATOMS) {
    loss += padded(RUN_AT(wanted, i) * (top - RUN_AT(logits, i) + log_sum), i, ATOMS, 0.0f);
    RUN_AT(pair.trained, i) -= RUN_AT(wanted, i);
  }
  return run_sum(loss);
}

Run target_mass(Run values, int j) { return values; }
Run target_atom(Run values, int j) { return RUN_INDICES(j); }
