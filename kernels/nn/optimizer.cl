// An update of a population's weights. Both kernels run on a grid of [parts][agents] work-groups; `count` is the
// number of vectors an agent has and `span` the number a work-group takes.
#include "common/prefetch.cl"
#include "nn/optimizer_rule.cl"

// Vectors. Another core often holds the lines that a step writes.
#define AHEAD 24

float sum_lanes(StepValues values) {
#if OPTIMIZER_LANES == 16
  const float4 four = (values.lo.lo + values.lo.hi) + (values.hi.lo + values.hi.hi);
#elif OPTIMIZER_LANES == 8
  const float4 four = values.lo + values.hi;
#else
  const float4 four = values;
#endif
  return (four.x + four.y) + (four.z + four.w);
}

#if CPU_STYLE
#define GROUP 1
#define SUM_SCRATCH float* scratch = 0
float group_total(float value, float* scratch) { return value; }
#else
#define GROUP 256
#define SUM_SCRATCH local float scratch[GROUP + 16]
// The sum of every work-item's value, in a fixed order, for all of them.
float group_total(float value, local float* scratch) {
  const int item = get_local_id(0);
  scratch[item] = value;
  barrier(CLK_LOCAL_MEM_FENCE);
  if (item < 16) {
    float column = 0.0f;
    for (int i = 0; i < GROUP / 16; ++i) column += scratch[i * 16 + item];
    scratch[GROUP + item] = column;
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  float total = 0.0f;
  for (int i = 0; i < 16; ++i) total += scratch[GROUP + i];
  return total;
}
#endif

kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void optimizer_norms(
    global const OptimizerSettings* settings, global OptimizerState* states,
    global const StepValues* restrict gradients, global StepValues* restrict accumulated,
    global const StepMask* restrict untrained, global float* restrict squares, int count, int span) {
  SUM_SCRATCH;
  const int part = get_group_id(0), agent = get_group_id(1), item = get_local_id(0);
  const int end = min(count, (part + 1) * span);
  StepValues sums = 0.0f;
#pragma unroll 2
  for (int i = part * span + item; i < end; i += GROUP) {
    const int at = agent * count + i;
    StepValues gradient = gradients[at];
    // A layer's state has no part in the norm, but 0 * x still passes on a value that is not finite.
    if (OPTIMIZER_KEEPS_STATE) gradient = select(gradient, 0.0f * gradient, untrained[i]);
    if (OPTIMIZER_ACCUMULATE > 1) {
      gradient = accumulated[at] + gradient * (1.0f / OPTIMIZER_ACCUMULATE);
      accumulated[at] = gradient;
    }
    sums += gradient * gradient;
  }
  const float total = group_total(sum_lanes(sums), scratch);
  if (item == 0) squares[agent * get_num_groups(0) + part] = total;
  if (item == 0 && part == 0) begin_update(settings + agent, states + agent);
}

kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void optimizer_step(
    global const OptimizerSettings* settings, global OptimizerState* states,
    global const StepValues* restrict gradients, global StepValues* restrict accumulated,
    global const StepMask* restrict untrained, global const float* restrict squares, global StepValues* restrict online,
    global StepValues* restrict frozen, global StepValues* restrict first_moments,
    global StepValues* restrict second_moments, int count, int span) {
  SUM_SCRATCH;
  const int part = get_group_id(0), parts = get_num_groups(0), agent = get_group_id(1), item = get_local_id(0);
  float own = 0.0f;
  for (int i = item; i < parts; i += GROUP) own += squares[agent * parts + i];
  const float total = group_total(own, scratch);
  const Step plan = plan_step(settings + agent, states + agent, total);
  if (item == 0 && part == 0) finish_update(states + agent, total);

  // Layers' state moves on every update, also on those that only accumulate.
  const int moves_state = OPTIMIZER_KEEPS_STATE && plan.live;
  if (!plan.steps && !moves_state && plan.follow_share == 0.0f) return;
  const int end = min(count, (part + 1) * span);
  for (int i = part * span + item; i < end; i += GROUP) {
    const int at = agent * count + i;
    PREFETCH(gradients + at + AHEAD, 0);
    PREFETCH(online + at + AHEAD, 1);
    PREFETCH(first_moments + at + AHEAD, 1);
    if (OPTIMIZER_KIND != OPTIMIZER_SGD) PREFETCH(second_moments + at + AHEAD, 1);
    StepValues weights = online[at];
    if (plan.steps) {
      StepValues first = first_moments[at];
      StepValues second = OPTIMIZER_KIND == OPTIMIZER_SGD ? 0.0f : second_moments[at];
      weights =
          step_weights(&plan, weights, OPTIMIZER_ACCUMULATE > 1 ? accumulated[at] : gradients[at], &first, &second);
      first_moments[at] = first;
      if (OPTIMIZER_KIND != OPTIMIZER_SGD) second_moments[at] = second;
      if (OPTIMIZER_ACCUMULATE > 1) accumulated[at] = 0.0f;
    }
    if (moves_state) weights = select(weights, gradients[at], untrained[i]);
    online[at] = weights;
    if (plan.follow_share > 0.0f) follow_weights(&plan, frozen + at, weights);
  }
}
