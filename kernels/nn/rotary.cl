// Rotary positions and grouped keys, forward and backward. x is [lines][parts][from_heads][size], and y has `to_heads`:
// each head is repeated if those are more, and runs of heads are summed if they are fewer. Only the first part, the
// queries or the keys, turns. `position`, if given, is the number of each row's first step.
#include "nn/lines.cl"

// A work-item takes channels i and i + size / 2 of one head.
kernel void arrange_heads(TENSOR(x), TENSOR(y), global const int* position, int pairs, int steps, int parts,
                          int from_heads, int to_heads, int size, float base, float direction) {
  const int pair = get_global_id(0), middle = (size + 1) / 2;
  if (pair >= pairs) return;
  const int i = pair % middle, head = pair / middle % to_heads, part = pair / middle / to_heads;
  const bool paired = i + middle < size;
  global const float* from = THIS_AGENT(x) + (part * from_heads + head * from_heads / to_heads) * size + i;
  float first = 0.0f, second = 0.0f;
  for (int summed = 0; summed < max(from_heads / to_heads, 1); ++summed, from += size) {
    first += from[0];
    if (paired) second += from[middle];
  }
  float cosine = 1.0f, sine = 0.0f;
  if (base > 0.0f && part % parts == 0) {
    const int step = (position ? *position : 0) + part / parts % steps;
    const float angle = direction * (float)step * (1.0f / pow(base, (float)(2 * i) / (float)size));
    cosine = cos(angle);
    sine = sin(angle);
  }
  global float* to = THIS_AGENT(y) + (part * to_heads + head) * size + i;
  to[0] = first * cosine - second * sine;
  if (paired) to[middle] = second * cosine + first * sine;
}
