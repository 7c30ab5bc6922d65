// Prioritised replay: one agent's tree of sums, 16 children a node. Nodes 0 to 15 are the top level, node n has the
// children 16 * (n + 1) onwards, and the transitions' priorities are the leaves from FIRST_LEAF on. A sum is always
// worked out afresh from its children, so it neither drifts nor depends on the order of work-items.
// Defines: TREE_LEVELS and FIRST_LEAF.

#include "agent/training_data.cl"

#define FAN_OUT 16

float sum_of_children(global const float* tree, int node) {
  float sum = 0.0f;
  for (int child = 0; child < FAN_OUT; ++child) sum += tree[FAN_OUT * (node + 1) + child];
  return sum;
}

float total_priority(global const float* tree) { return sum_of_children(tree, -1); }

// The slot at which the running sum of priorities passes `wanted`. Rounding never leads it to an empty slot.
int find_slot(global const float* tree, float wanted) {
  int node = -1;
  for (int level = 0; level < TREE_LEVELS; ++level) {
    global const float* children = tree + FAN_OUT * (node + 1);
    int found = 0;
    float before = 0.0f, passed = 0.0f;
    for (int child = 0; child < FAN_OUT; ++child) {
      if (children[child] > 0.0f && passed <= wanted) {
        found = child;
        before = passed;
      }
      passed += children[child];
    }
    wanted -= before;
    node = FAN_OUT * (node + 1) + found;
  }
  return node - FIRST_LEAF;
}

// The group calls this together. The first `learned` samples take their loss as priority, and then `added` slots from
// `first_new` take the highest priority so far, which `top` holds as bits. Positive floats order like their bits.
void update_priorities(global float* tree, global uint* top, global const Sample* samples, int learned, int first_new,
                       int added, float alpha) {
  global float* leaves = tree + FIRST_LEAF;
  GROUP_FOR(i, learned) leaves[samples[i].slot] = 0.0f;
  SYNC();
  GROUP_FOR(i, learned) {
    const uint bits = as_uint(pow(fmin(fmax(samples[i].loss, 0.0f), 1e6f) + 1e-3f, alpha));
    atomic_max((global uint*)(leaves + samples[i].slot), bits);  // a slot can be drawn twice
    atomic_max(top, bits);
  }
  SYNC();
  GROUP_FOR(i, added) leaves[first_new + i] = fmax(as_float(*top), 1.0f);
  SYNC();
  for (int level = 1; level < TREE_LEVELS; ++level) {
    GROUP_FOR(i, added + learned) {
      int node = FIRST_LEAF + (i < added ? first_new + i : samples[i - added].slot);
      for (int up = 0; up < level; ++up) node = node / FAN_OUT - 1;
      tree[node] = sum_of_children(tree, node);
    }
    SYNC();
  }
}
