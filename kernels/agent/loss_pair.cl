// What loss.cl asks of an algorithm. Each of loss_c51.cl, loss_dqn.cl and loss_quantile.cl defines:
//
//   void prepare_rows(local float* rows, local float2* normalisers, int count)
//     The group calls it together, once the trained and target rows hold the network's outputs.
//   float pair_loss(const Pair pair)
//     Replaces the trained row with its gradient, and gives this work-item's share of the loss.
//   Run target_mass(Run values, int j) and Run target_atom(Run values, int j)
//     The mass that the numbers from j on of a target row stand for, and where it lies, in atoms.

#include "agent/distribution.cl"

// One trained (position, action) pair. The target's return in atoms is shift + discount * the next state's.
typedef struct {
  local float* trained;
  local const float* target;
  local float* spare;           // two rows to work in
  global const float* outputs;  // of the trained state
  int action;
  local const float2* normaliser;  // what prepare_rows() left for the trained row
  float shift, discount;
} Pair;

// For rows that hold returns in output units: the target is this + discount * the next state's output.
float output_shift(const Pair pair) { return (pair.shift + (pair.discount - 1.0f) * MIDDLE_ATOM) / ATOMS_PER_OUTPUT; }
