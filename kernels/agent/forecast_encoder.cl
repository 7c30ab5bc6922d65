// The batch and the loss of the encoders that forecast a move's centre. Both grids are [batch][agents].
// Defines: STATE_WORDS, the size of an optimizer's state, which starts with its count of updates.
#include "common/random.cl"

enum { DRAW_ROW = 0xF0CA };

// Draws from all `rows` but the agent's gap, which is its first row and its length.
kernel void draw_rows(global const uint* states, global const int2* gaps, global const int* ends, global int* drawn,
                      global int* window_ends, int batch, int rows, ulong seed) {
  const int item = get_global_id(0), agent = get_global_id(1);
  if (item >= batch) return;
  const int2 gap = gaps[agent];
  const int place =
      random_below(random_words(seed + gap.x, DRAW_ROW, states[agent * STATE_WORDS], item).x, rows - gap.y);
  const int row = place < gap.x ? place : place + gap.y;
  drawn[agent * batch + item] = row;
  window_ends[agent * batch + item] = ends[row];
}

// The loss of a centre f is the mean of information * f * f / 2 - score * f.
kernel void centre_gradients(global const int* drawn, global const float* scores, global const float* information,
                             global const float* outputs, global float* gradients, int batch) {
  const int item = get_global_id(0), place = get_global_id(1) * batch + item;
  if (item >= batch) return;
  const int row = drawn[place];
  gradients[place] = (information[row] * outputs[place] - scores[row]) / (float)batch;
}
