// Draws one update's windows for pretraining. Build with Optimizer::defines().
#include "common/random.cl"
#include "nn/optimizer_rule.cl"

// A window ends at one of `choices` steps from `first_end` on. Each of its last `scored` steps is given that step's
// entry of `next_tokens` as its class. The grid has a work-item for each row and scored step, and an agent in y.
kernel void draw_windows(global const ulong* seeds, global const OptimizerState* states, global const int* next_tokens,
                         global int* window_ends, global int* classes, int rows, int scored, int first_end,
                         uint choices, uint purpose) {
  const int item = get_global_id(0), agent = get_global_id(1);
  if (item >= rows * scored) return;
  const int row = item / scored, back = scored - 1 - item % scored;
  const int end = first_end + random_below(random_words(seeds[agent], purpose, states[agent].updates, row).x, choices);
  if (back == 0) window_ends[agent * rows + row] = end;
  classes[agent * rows * scored + item] = next_tokens[end - back];
}
