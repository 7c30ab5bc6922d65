// Leaves each dropout layer's next state among the gradients. Grid: [layers][agents]. `offsets` has a layer's key and
// count among the parameters.
typedef uint MaskWords;
#include "nn/dropout_mask.cl"

kernel void next_mask_states(global const int2* offsets, global const float* online, global float* gradients) {
  const int2 at = offsets[get_global_id(0)];
  online += get_global_id(1) * PARAMETERS, gradients += get_global_id(1) * PARAMETERS;
  write_next_mask_state(read_mask_state(online + at.x, online + at.y), gradients + at.x, gradients + at.y);
}
