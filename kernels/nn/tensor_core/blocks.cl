// Where the weights and the records of the encoder's blocks lie.
#include "nn/tensor_core/stream.cl"

// An agent's trained windows have one record for each 16 steps.
INLINE Record steps_record(global uint4* saved, size_t agent, int index, int wanted) {
  const Record record = {saved + 32 * (agent * AGENT_SAVED_TILES + WINDOW_RECORDS + index * RECORD_TILES), wanted};
  return record;
}

INLINE Record block_record(Record record, int block) {
  return record_from(record, SAVED_BLOCKS + block * BLOCK_SAVED_TILES);
}

// Where feed_forward_sums.cl leaves the stream's gradient. Without dropout it is that of the attention's output.
#define SAVED_BEFORE_FEED_FORWARD (DROPOUT ? SAVED_DOWN_GRADIENT : SAVED_OUTPUT_GRADIENT)

INLINE int block_matrices(int block) { return MATRIX_BLOCKS + block * BLOCK_MATRIX_TILES; }

INLINE Packed block_weights(Packed packed, int block) {
  return packed_from(packed, block_matrices(block), VECTOR_BLOCKS + block * BLOCK_VECTOR_TILES);
}
