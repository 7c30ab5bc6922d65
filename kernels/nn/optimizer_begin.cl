// The start of an agent's update: its count, its rate and Adam's corrections. One work-item an agent calls
// count_update.
#include "barq/nn/optimizer_structs.h"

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

void count_update(global const OptimizerSettings* settings, global OptimizerState* state, uint accumulate) {
  state->active = !state->stopped && !state->diverged;
  if (!state->active) return;
  const uint updates = state->updates + 1;
  const uint steps = max(updates / accumulate, 1u);
  state->updates = updates;
  state->follow_share = frozen_share(settings, updates);
  state->learning_rate = settings->learning_rate * state->plateau.share * rate_share(&settings->schedule, updates - 1);
  state->first_correction = 1.0f / bias_correction(settings->momentum, steps);
  state->second_correction = rsqrt(bias_correction(settings->beta2, steps));
}
