// With a forecast, a second term pulls a C51 distribution's mean to the target's mean under the expected reward. The
// cross-entropy gives it the real spread and skew, and this term, which is far stiffer, keeps their noise from the
// mean.

#include "agent/loss_pair.cl"

// For an error of one unit, the term's gradient is this many times as long as the cross-entropy's.
#define MEAN_STRENGTH 2.0f
#define MEAN_ERROR_LIMIT 8.0f

typedef struct {
  float mean;   // of the trained distribution, in atoms from the middle one
  float slope;  // of the term, for each atom of that mean
} MeanPull;

// Before pair_loss(), while the trained row holds probabilities. `shift` is the pair's, under the expected reward.
MeanPull mean_pull(const Pair pair, float shift, float unit) {
  const float mean = centred_mean(pair.trained);
  const float wanted = shift + (pair.discount - 1.0f) * MIDDLE_ATOM + pair.discount * centred_mean(pair.target);
  float variance = 1.0f;
  for (int i = 0; i < ATOMS; ++i) variance += pair.trained[i] * (i - MIDDLE_ATOM - mean) * (i - MIDDLE_ATOM - mean);
  const float error = clamp((mean - wanted) / unit, -MEAN_ERROR_LIMIT, MEAN_ERROR_LIMIT);
  const MeanPull pull = {mean, MEAN_STRENGTH * error * rsqrt(variance)};
  return pull;
}

// After pair_loss(), which leaves the probabilities less the projected target in the trained row, and that target in
// the first spare one.
void add_mean_gradient(const Pair pair, const MeanPull pull) {
  RUN_FOR(i, ATOMS) {
    const Run probability = RUN_AT(pair.trained, i) + RUN_AT(pair.spare, i);
    RUN_AT(pair.trained, i) += pull.slope * probability * (RUN_INDICES(i) - MIDDLE_ATOM - pull.mean);
  }
}
