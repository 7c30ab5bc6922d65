// Rounds x [lines][columns] to bf16 and pads each line with zeros to whole chunks. A work-item makes one chunk.
#define PAIRED 0
#include "nn/bf16/tiles.cl"

kernel void pack(TENSOR(x), TENSOR(packed), int lines, int columns) {
  const uint chunks = (columns + 7) / 8, index = get_global_id(0);
  const int line = index / chunks, column = 8 * (index % chunks), agent = get_global_id(1);
  if (line >= lines) return;
  ((global uint4*)AGENT(packed, agent))[index] = read_chunk(AGENT(x, agent), line * columns + column, columns - column);
}
