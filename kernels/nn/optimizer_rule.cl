// The optimizer's arithmetic, for its own kernels and for engines that fuse an update into theirs.
// Build with Optimizer::defines(). An update takes two launches:
//   1. One work-item an agent calls begin_update. The launch leaves partial sums of the squared gradients.
//   2. Every work-item calls plan_step with their total, then step_weights and follow_weights on its values.
//      One work-item an agent calls finish_update.
// Define OPTIMIZER_LANES (2, 4, 8 or 16) first to choose how many values the functions take at once.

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

// These mirror barq/nn/optimizer.hpp and barq/nn/schedule.hpp.
enum { OPTIMIZER_SGD, OPTIMIZER_ADAM, OPTIMIZER_ADAMW };
enum { SCHEDULE_CONSTANT, SCHEDULE_STEP, SCHEDULE_COSINE, SCHEDULE_PLATEAU };

typedef struct {
  uint kind, warmup, length, every, patience;
  float factor, floor;
} Schedule;

typedef struct {
  float learning_rate, momentum, beta2, epsilon, weight_decay, clip_norm;
  uint sync_every;
  float tau;
  uint sync_from;
  Schedule schedule;
} OptimizerSettings;

typedef struct {
  uint updates, stopped, diverged;
  float gradient_norm, learning_rate;
  float plateau_best;
  uint plateau_waited;
  float plateau_share;
  uint active;
  float follow_share, first_correction, second_correction;
} OptimizerState;

// What an update does to each of one agent's values.
typedef struct {
  int live;            // false for an agent that has stopped or diverged
  int steps;           // whether the online weights move
  float follow_share;  // of the way that the frozen weights move; 0 leaves them alone
  float gradient_scale, momentum, beta2, epsilon, decay, step_size, second_correction;
} Step;

float rate_share(global const Schedule* schedule, uint done) {
  if (done < schedule->warmup) return (float)(done + 1) / (float)schedule->warmup;
  const uint since = done - schedule->warmup;
  if (schedule->kind == SCHEDULE_STEP) {
    return fmax(schedule->floor, pow(schedule->factor, (float)(since / schedule->every)));
  }
  if (schedule->kind != SCHEDULE_COSINE) return 1.0f;
  const float progress = done < schedule->length ? (float)since / (float)(schedule->length - schedule->warmup) : 1.0f;
  return mix(schedule->floor, 1.0f, 0.5f + 0.5f * cospi(progress));
}

float frozen_share(global const OptimizerSettings* settings, uint updates) {
  if (updates <= settings->sync_from) return updates == settings->sync_from ? 1.0f : 0.0f;
  if (settings->tau > 0.0f) return settings->tau;
  return settings->sync_every > 0 && (updates - settings->sync_from) % settings->sync_every == 0 ? 1.0f : 0.0f;
}

// 1 - beta^steps, without the cancellation.
float bias_correction(float beta, uint steps) { return -expm1((float)steps * log1p(beta - 1.0f)); }

void begin_update(global const OptimizerSettings* settings, global OptimizerState* state) {
  state->active = !state->stopped && !state->diverged;
  if (!state->active) return;
  const uint updates = state->updates + 1;
  const uint steps = max(updates / OPTIMIZER_ACCUMULATE, 1u);
  state->updates = updates;
  state->follow_share = frozen_share(settings, updates);
  state->learning_rate = settings->learning_rate * state->plateau_share * rate_share(&settings->schedule, updates - 1);
  state->first_correction = OPTIMIZER_KIND == OPTIMIZER_SGD ? 1.0f : 1.0f / bias_correction(settings->momentum, steps);
  state->second_correction = rsqrt(bias_correction(settings->beta2, steps));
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
  plan.step_size = state->learning_rate * state->first_correction;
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
