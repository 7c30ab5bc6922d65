// The optimizer's arithmetic, for its own kernels and for engines that fuse an update into theirs.
// Build with Optimizer::defines(). An update takes two launches:
//   1. One work-item an agent calls begin_update. The launch leaves partial sums of the squared gradients.
//   2. Every work-item calls plan_step with their total, then step_weights and follow_weights on its values.
//      One work-item an agent calls finish_update.
// Define OPTIMIZER_LANES (2, 4, 8 or 16) first to choose how many values the functions take at once.

#include "nn/optimizer_begin.cl"

#ifndef OPTIMIZER_LANES
#if CPU_STYLE
#define OPTIMIZER_LANES VECTOR_WIDTH
#else
#define OPTIMIZER_LANES 4
#endif
#endif
#define OPTIMIZER_PASTE(name, lanes) name##lanes
#define OPTIMIZER_VECTOR(name, lanes) OPTIMIZER_PASTE(name, lanes)
typedef OPTIMIZER_VECTOR(float, OPTIMIZER_LANES) StepValues;
typedef OPTIMIZER_VECTOR(int, OPTIMIZER_LANES) StepMask;

enum { OPTIMIZER_SGD, OPTIMIZER_ADAM, OPTIMIZER_ADAMW };

// What an update does to each of one agent's values.
typedef struct {
  int live;            // false for an agent that has stopped or diverged
  int steps;           // whether the online weights move
  float follow_share;  // of the way that the frozen weights move; 0 leaves them alone
  float gradient_scale, momentum, beta2, epsilon, decay, step_size, second_correction;
} Step;

void begin_update(global const OptimizerSettings* settings, global OptimizerState* state) {
  count_update(settings, state, OPTIMIZER_ACCUMULATE);
}

// `squares` is the sum of all the agent's squared gradients.
Step plan_step(global const OptimizerSettings* settings, global const OptimizerState* state, float squares) {
  Step plan;
  plan.live = state->active && isfinite(squares);
  plan.steps = plan.live && state->updates % OPTIMIZER_ACCUMULATE == 0;
  plan.follow_share = plan.live && OPTIMIZER_FOLLOWS ? state->follow_share : 0.0f;
  plan.gradient_scale = settings->clip_norm > 0.0f ? fmin(1.0f, settings->clip_norm / (sqrt(squares) + 1e-6f)) : 1.0f;
  plan.momentum = settings->momentum;
  plan.beta2 = settings->beta2;
  plan.epsilon = settings->epsilon;
  plan.decay = settings->weight_decay * (OPTIMIZER_KIND == OPTIMIZER_ADAMW ? state->learning_rate : 1.0f);
  plan.step_size = state->learning_rate * (OPTIMIZER_KIND == OPTIMIZER_SGD ? 1.0f : state->first_correction);
  plan.second_correction = state->second_correction;
  return plan;
}

// Writes only fields that plan_step does not read.
void finish_update(global OptimizerState* state, float squares) {
  if (!state->active) return;
  if (state->updates % OPTIMIZER_ACCUMULATE == 0) state->gradient_norm = sqrt(squares);
  if (!isfinite(squares)) state->diverged = 1;
}

// The moments of a dead unit would decay into subnormal numbers and stay there, which slows a CPU many times over.
StepValues flush_tiny(StepValues values) { return select(values, (StepValues)0.0f, fabs(values) < 1e-30f); }

// Gives the new weights and advances the moments. SGD leaves `second` alone.
StepValues step_weights(const Step* plan, StepValues weights, StepValues gradients, StepValues* first,
                        StepValues* second) {
  gradients *= plan->gradient_scale;
  if (OPTIMIZER_KIND == OPTIMIZER_ADAMW) {
    weights -= plan->decay * weights;
  } else {
    gradients += plan->decay * weights;
  }
  if (OPTIMIZER_KIND == OPTIMIZER_SGD) {
    *first = flush_tiny(plan->momentum * *first + gradients);
    return weights - plan->step_size * *first;
  }
  *first = flush_tiny(plan->momentum * *first + (1.0f - plan->momentum) * gradients);
  *second = flush_tiny(plan->beta2 * *second + (1.0f - plan->beta2) * gradients * gradients);
  return weights - plan->step_size * *first / (sqrt(*second) * plan->second_correction + plan->epsilon);
}

// Moves the frozen weights at `frozen` toward `online`, and gives them. Call it when plan->follow_share > 0.
StepValues follow_weights(const Step* plan, global StepValues* frozen, StepValues online) {
  if (plan->follow_share < 1.0f) online = *frozen + plan->follow_share * (online - *frozen);
  *frozen = online;
  return online;
}
