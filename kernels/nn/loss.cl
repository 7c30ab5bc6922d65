// Each item's loss, and for an agent's first `trained` items the gradient of their mean. An item has WIDTH outputs.
// The grid is [items / ITEMS_PER_GROUP][agents]. On a GPU, 32 work-items share an item.

#if CPU_STYLE
#define LANES 1
#define SCRATCH float* scratch = 0
#define FOR_EACH_ITEM(item)                                                                                           \
  for (int item = get_group_id(0) * ITEMS_PER_GROUP; item < min(items, (int)(get_group_id(0) + 1) * ITEMS_PER_GROUP); \
       ++item)
#define ONCE_AN_ITEM(item) true
float join_lanes(float value, bool largest, float* scratch) { return value; }
#else
#define LANES 32
#define SCRATCH local float scratch[LANES * ITEMS_PER_GROUP]
// Work-items past the end repeat the last item, so that all reach every barrier, and write nothing.
#define OWN_ITEM ((int)get_global_id(0) / LANES)
#define FOR_EACH_ITEM(item) const int item = min(OWN_ITEM, items - 1);
#define ONCE_AN_ITEM(item) (item == OWN_ITEM)
float join_lanes(float value, bool largest, local float* scratch) {
  barrier(CLK_LOCAL_MEM_FENCE);
  scratch[get_local_id(0)] = value;
  barrier(CLK_LOCAL_MEM_FENCE);
  local const float* lanes = scratch + get_local_id(0) / LANES * LANES;
  float joined = lanes[0];
  for (int i = 1; i < LANES; ++i) joined = largest ? fmax(joined, lanes[i]) : joined + lanes[i];
  return joined;
}
#endif

// On a CPU, the leading outputs go through exp() in vectors.
#define IN_VECTORS (CPU_STYLE ? WIDTH / 8 * 8 : 0)

kernel void cross_entropy(global const float* restrict outputs, global const int* restrict classes,
                          global float* restrict losses, global float* restrict gradients, int items, int trained) {
  SCRATCH;
  const int agent = get_group_id(1), lane = get_local_id(0) % LANES;
  FOR_EACH_ITEM(item) {
    global const float* logits = outputs + (agent * items + item) * WIDTH;
    float top = -INFINITY;
    for (int i = lane; i < WIDTH; i += LANES) top = logits[i] > top ? logits[i] : top;
    top = join_lanes(top, true, scratch);

    float8 sums = 0.0f;
    for (int i = 0; i < IN_VECTORS; i += 8) sums += exp(vload8(0, logits + i) - top);
    float sum = dot(sums.lo + sums.hi, (float4)1.0f);
    for (int i = IN_VECTORS + lane; i < WIDTH; i += LANES) sum += exp(logits[i] - top);
    sum = join_lanes(sum, false, scratch);

    const int wanted = classes[agent * items + item];
    const bool counts = wanted >= 0 && wanted < WIDTH;
    if (ONCE_AN_ITEM(item) && lane == 0)
      losses[agent * items + item] = counts ? log(sum) + (top - logits[wanted]) : 0.0f;
    if (ONCE_AN_ITEM(item) && item < trained) {
      global float* slopes = gradients + (agent * trained + item) * WIDTH;
      const float weight = counts ? 1.0f / trained : 0.0f, scale = weight / sum;
      for (int i = 0; i < IN_VECTORS; i += 8) vstore8(scale * exp(vload8(0, logits + i) - top), 0, slopes + i);
      for (int i = IN_VECTORS + lane; i < WIDTH; i += LANES) slopes[i] = scale * exp(logits[i] - top);
      if (counts && wanted % LANES == lane) slopes[wanted] -= weight;
    }
  }
}

// Huber's loss where `delta` is above 0, else the squared error.
kernel void regression_loss(global const float* restrict outputs, global const float* restrict targets,
                            global float* restrict losses, global float* restrict gradients, int items, int trained,
                            float delta) {
  SCRATCH;
  const int agent = get_group_id(1), lane = get_local_id(0) % LANES;
  FOR_EACH_ITEM(item) {
    const int first = (agent * items + item) * WIDTH;
    float sum = 0.0f;
    for (int i = lane; i < WIDTH; i += LANES) {
      const float error = outputs[first + i] - targets[first + i];
      // Written so that an error that is not a number reaches the gradient.
      const float slope = delta == 0.0f ? 2.0f * error : fabs(error) > delta ? copysign(delta, error) : error;
      sum += delta == 0.0f ? error * error : slope * (error - 0.5f * slope);
      if (ONCE_AN_ITEM(item) && item < trained) {
        gradients[(agent * trained + item) * WIDTH + i] = slope / ((float)trained * WIDTH);
      }
    }
    sum = join_lanes(sum, false, scratch);
    if (ONCE_AN_ITEM(item) && lane == 0) losses[agent * items + item] = sum / WIDTH;
  }
}
