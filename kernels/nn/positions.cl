// Adds rows of a table [places][channels] to x [rows][steps][channels]. `position`, if given, is the first step's
// place.
#include "nn/lines.cl"

#define POSITION_SHAPE global const int *position, int rows, int steps, int channels, int places
#define AT(name, line) (THIS_AGENT(name) + (line)*channels + channel)

kernel void add_positions(TENSOR(x), TENSOR(table), TENSOR(y), POSITION_SHAPE) {
  FOR_EACH_LINE(rows * steps) {
    const int place = min((position ? *position : 0) + line % steps, places - 1);
    FOR_EACH_VECTOR store_lanes(load_lanes(AT(x, line)) + load_lanes(AT(table, place)), AT(y, line));
  }
}

kernel void add_positions_backward(TENSOR(dy), TENSOR(dtable), POSITION_SHAPE) {
  FOR_EACH_LINE(places) FOR_EACH_VECTOR {
    const int step = line - (position ? *position : 0);
    Lanes sum = 0.0f;
    for (int row = 0; row < rows && step >= 0 && step < steps; ++row) sum += load_lanes(AT(dy, row * steps + step));
    store_lanes(sum, AT(dtable, line));
  }
}
