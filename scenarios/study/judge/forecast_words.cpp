#include "study/judge/forecast_words.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

namespace barq::scenarios {

std::string forecast_words(const agent::ForecastFindings& findings) {
  using Candidate = agent::ForecastFindings::Candidate;
  // On noise the best of the models seldom gains this much.
  constexpr double clear_gain = 3;
  if (!findings.beats_zero() || findings.models.empty()) {
    return "Nothing beat a forecast of zero on the training bars, so the agent expects no move.";
  }
  std::vector<std::string> features;
  for (const auto& feature : std::span(findings.features).first(std::min<std::size_t>(findings.features.size(), 3))) {
    if (features.empty() || feature.share >= 0.05) {
      features.push_back(fmt::format("{} ({:.0f}%)", feature.name, 100 * feature.share));
    }
  }
  const Candidate& best = *std::ranges::max_element(findings.models, {}, &Candidate::gain);
  const bool clear = best.gain >= clear_gain || findings.skewed;
  std::string text = clear ? "" : "Nothing beat a forecast of zero by more than noise often does. ";
  text += fmt::format("The main features are {}.", fmt::join(features, ", "));
  if (best.gain > 0) {
    text += fmt::format(" The best model is {}, with {:.0f}% of the weight and an out-of-fold gain of {:.1f}.",
                        best.name, 100 * best.weight, best.gain);
  }
  if (findings.skewed) {
    text += " The moves are skewed, so the forecast follows their mean and not the typical move.";
  } else if (std::abs(findings.mean_over_centre - 1) > 0.25) {
    text +=
        fmt::format(" The check against the mean move multiplied the forecast by {:.2f}.", findings.mean_over_centre);
  }
  return text;
}

}  // namespace barq::scenarios
