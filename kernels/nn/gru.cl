// A GRU's walk through the steps. A work-group takes GROUP_ROWS rows, and each work-item some of their units.
// The matrix is [width][3][width], and a step's parts are [3][width]: for the reset gate, the update gate and the
// candidate. A step's `gates` are [4][width]: those three, and the state's part of the candidate.
#include "nn/lines.cl"

#define GRU_SHAPE int rows, int steps, int width
#define EACH_UNIT for (int unit = get_local_id(0) * LANES; unit < width; unit += get_local_size(0) * LANES)
#define EACH_ROW _Pragma("unroll") for (int r = 0; r < GROUP_ROWS; ++r)
#define EACH_GATE _Pragma("unroll") for (int gate = 0; gate < 3; ++gate)

// Rows past the last one repeat it, and store nothing.
#define IS_REAL ((int)get_group_id(0) * GROUP_ROWS + r < rows)
#define ROW min((int)get_group_id(0) * GROUP_ROWS + r, rows - 1)
#define AT(name, parts, part) (THIS_AGENT(name) + ((ROW * steps + step) * (parts) + (part)) * width)

#if CPU_STYLE
#define AWAIT_GROUP
#else
#define AWAIT_GROUP barrier(CLK_GLOBAL_MEM_FENCE)
#endif

static inline Lanes sigmoid(Lanes x) { return 1.0f / (1.0f + exp(x < -80.0f ? (Lanes)80.0f : -x)); }

kernel void gru(TENSOR(inputs), TENSOR(matrix), TENSOR(bias), TENSOR(states), TENSOR(gates), GRU_SHAPE) {
  for (int step = 0; step < steps; ++step) {
    EACH_UNIT {
      Lanes sums[GROUP_ROWS][3];
      EACH_ROW EACH_GATE sums[r][gate] = load_lanes(THIS_AGENT(bias) + gate * width + unit);
      for (int k = 0; k < (step > 0 ? width : 0); ++k) {
        EACH_GATE {
          const Lanes weights = load_lanes(THIS_AGENT(matrix) + (3 * k + gate) * width + unit);
          EACH_ROW sums[r][gate] += AT(states, 1, -1)[k] * weights;
        }
      }
      EACH_ROW if (IS_REAL) {
        const Lanes reset = sigmoid(load_lanes(AT(inputs, 3, 0) + unit) + sums[r][0]);
        const Lanes update = sigmoid(load_lanes(AT(inputs, 3, 1) + unit) + sums[r][1]);
        const Lanes candidate =
            2.0f * sigmoid(2.0f * (load_lanes(AT(inputs, 3, 2) + unit) + reset * sums[r][2])) - 1.0f;
        const Lanes previous = step > 0 ? load_lanes(AT(states, 1, -1) + unit) : (Lanes)0.0f;
        store_lanes(candidate + update * (previous - candidate), AT(states, 1, 0) + unit);
        if (gates_memory) {
          store_lanes(reset, AT(gates, 4, 0) + unit);
          store_lanes(update, AT(gates, 4, 1) + unit);
          store_lanes(candidate, AT(gates, 4, 2) + unit);
          store_lanes(sums[r][2], AT(gates, 4, 3) + unit);
        }
      }
    }
    AWAIT_GROUP;
  }
}

// Gives the gradients of the inputs' and the state's parts. `carried` [rows][width] holds what a state's gradient gets
// straight from the next state's.
kernel void gru_backward(TENSOR(previous), TENSOR(gates), TENSOR(transposed), TENSOR(dstates), TENSOR(carried),
                         TENSOR(dinputs), TENSOR(dparts), GRU_SHAPE) {
  for (int step = steps - 1; step >= 0; --step) {
    const bool followed = step + 1 < steps;
    EACH_UNIT {
      Lanes sums[GROUP_ROWS];
      EACH_ROW sums[r] = load_lanes(AT(dstates, 1, 0) + unit);
      for (int k = 0; k < (followed ? 3 * width : 0); ++k) {
        const Lanes weights = load_lanes(THIS_AGENT(transposed) + k * width + unit);
        EACH_ROW sums[r] += AT(dparts, 3, 3)[k] * weights;
      }
      EACH_ROW if (IS_REAL) {
        global float* carry = THIS_AGENT(carried) + ROW * width + unit;
        const Lanes slope = followed ? sums[r] + load_lanes(carry) : sums[r];
        const Lanes reset = load_lanes(AT(gates, 4, 0) + unit), update = load_lanes(AT(gates, 4, 1) + unit);
        const Lanes candidate = load_lanes(AT(gates, 4, 2) + unit);
        const Lanes by_candidate = slope * (1.0f - update) * (1.0f - candidate * candidate);
        const Lanes by_reset = by_candidate * load_lanes(AT(gates, 4, 3) + unit) * reset * (1.0f - reset);
        const Lanes by_update = slope * (load_lanes(AT(previous, 1, 0) + unit) - candidate) * update * (1.0f - update);
        store_lanes(slope * update, carry);
        store_lanes(by_reset, AT(dinputs, 3, 0) + unit);
        store_lanes(by_update, AT(dinputs, 3, 1) + unit);
        store_lanes(by_candidate, AT(dinputs, 3, 2) + unit);
        store_lanes(by_reset, AT(dparts, 3, 0) + unit);
        store_lanes(by_update, AT(dparts, 3, 1) + unit);
        store_lanes(by_candidate * reset, AT(dparts, 3, 2) + unit);
      }
    }
    AWAIT_GROUP;
  }
}
