#include "barq/nn/sampling.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "barq/kernels/error.hpp"

namespace barq::nn {

void validate(const Sampling& settings) {
  if (!(settings.temperature >= 0) || std::isinf(settings.temperature)) {
    throw InputError(fmt::format("temperature is {}. Make it 0 or more", settings.temperature));
  }
  if (!(settings.top_p > 0 && settings.top_p <= 1)) {
    throw InputError(fmt::format("top-p is {}. Make it more than 0 and at most 1", settings.top_p));
  }
}

std::vector<double> token_chances(std::span<const float> logits, const Sampling& settings) {
  if (std::any_of(logits.begin(), logits.end(), [](float logit) { return std::isnan(logit); })) {
    throw Error("the model gave a logit that is not a number. Train it at a lower learning rate");
  }
  std::vector<std::size_t> ranked(logits.size());
  std::iota(ranked.begin(), ranked.end(), 0);
  std::stable_sort(ranked.begin(), ranked.end(), [&](std::size_t a, std::size_t b) { return logits[a] > logits[b]; });
  const std::size_t most = settings.temperature == 0 ? 1 : settings.top_k;
  if (most > 0 && most < ranked.size()) ranked.resize(most);

  std::vector<double> chances(logits.size());
  double total = 0;
  for (const std::size_t token : ranked) {
    const double below = double{logits[token]} - logits[ranked.front()];
    total += chances[token] = below == 0 ? 1 : std::exp(below / settings.temperature);
  }
  double kept = 0;
  for (const std::size_t token : ranked) {
    if (settings.top_p < 1 && kept >= settings.top_p * total) chances[token] = 0;
    kept += chances[token];
  }
  for (double& chance : chances) chance /= kept;
  return chances;
}

std::size_t draw_token(std::span<const double> chances, double unit) {
  std::size_t drawn = 0;
  for (std::size_t token = 0; token < chances.size() && unit > 0; ++token) {
    if (chances[token] > 0) drawn = token;
    unit -= chances[token];
  }
  return drawn;
}

}  // namespace barq::nn
