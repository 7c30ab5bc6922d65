// How a barq::nn::Tensor reaches a layer's kernel:
//
//   kernel void halve(TENSOR(x), TENSOR(y), int count) {
//     const int i = get_global_id(0), agent = get_global_id(1);
//     if (i < count) AGENT(y, agent)[i] = 0.5f * AGENT(x, agent)[i];
//   }
//
// An empty tensor has a null `name##_memory`.

#define TENSOR(name) global float *name##_memory, int name##_offset, int name##_stride

// One agent's floats.
#define AGENT(name, agent) (name##_memory + name##_offset + (size_t)(agent)*name##_stride)
