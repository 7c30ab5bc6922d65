#include "forecast/sample.hpp"

#include <fmt/format.h>

#include "barq/kernels/error.hpp"

namespace barq::agent {
namespace {

constexpr std::size_t fewest_sampled_bars = 8 * forecast_folds;

/// After bars that did not move, sigma is next to nothing.
constexpr double largest_move = 50;

/// The bars with complete features whose move ends within the training part.
env::Range learnable_bars(const ForecastSource& source, const env::FeatureSettings& settings) {
  const std::size_t first = std::max(source.train.begin, env::bars_needed(settings) - 1);
  return source.train.end > first + 2 ? env::Range{first, source.train.end - 2} : env::Range{};
}

}  // namespace

ForecastSample::ForecastSample(std::span<const ForecastSource> all_sources, const env::FeatureSettings& settings,
                               const Forecast& layout)
    : sources(all_sources), info(env::describe_features(settings)) {
  std::vector<env::Range> ranges;
  std::vector<env::Time> times;
  for (const ForecastSource& source : sources) {
    const env::Range range = ranges.emplace_back(learnable_bars(source, settings));
    const auto own = std::span(source.history.bars->time).subspan(range.begin, range.size());
    times.insert(times.end(), own.begin(), own.end());
  }
  if (times.size() < fewest_sampled_bars) {
    throw InputError(
        fmt::format("the forecast has {} training bars with complete features, and needs {}. Give more, or set "
                    "agent.forecast: false",
                    times.size(), fewest_sampled_bars));
  }
  std::sort(times.begin(), times.end());

  for (std::size_t index = 0; index < forecast_folds; ++index) {
    const bool last = index + 1 == forecast_folds;
    for (std::size_t source = 0; source < sources.size(); ++source) {
      const env::Range range = ranges[source];
      const auto bar_at = [&](std::size_t folds) {
        const env::Time time = times[folds * times.size() / forecast_folds];
        return std::clamp(sources[source].history.bars->index_at(time), range.begin, range.end);
      };
      const std::size_t begin = bar_at(index);
      const std::size_t purged = std::min(static_cast<std::size_t>(settings.window) + 1, range.size() / 50);
      const std::size_t end = last ? range.end : bar_at(index + 1);
      for (std::size_t bar = begin == range.begin ? begin : begin + purged; bar < end; ++bar) {
        places.push_back({static_cast<std::uint32_t>(source), static_cast<std::uint32_t>(bar)});
      }
    }
    fold_starts.at(index + 1) = places.size();
  }

  encoded.resize(size());
  for (std::size_t row = 0; row < size(); ++row) {
    sigma.push_back(sigma_of(layout, features_of(row)));
    const double in_sigmas = tradable_move(*history(row).bars, places[row].bar) / sigma.back();
    move.push_back(static_cast<float>(std::clamp(in_sigmas, -largest_move, largest_move)));
  }
}

std::vector<ForecastTerm> ForecastSample::single_terms(std::initializer_list<env::FeatureRole> roles) const {
  std::vector<ForecastTerm> terms{alone(one())};
  for (std::size_t column = 0; column < info.size(); ++column) {
    if (std::find(roles.begin(), roles.end(), info[column].role) != roles.end()) terms.push_back(alone(column));
  }
  return terms;
}

}  // namespace barq::agent
