#include "c51/series.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "barq/kernels/error.hpp"

namespace barq::agent {

void require_history(const History& history, const nn::NetworkSpec& network) {
  if (history.bars == nullptr || history.features == nullptr || history.features->bars() != history.bars->size()) {
    throw InputError("a history needs bars and one row of features for each. Use env::compute_features");
  }
  if (history.features->count != network.features) {
    throw InputError(fmt::format("the network reads {} features a bar, but the history has {}. Use the same features",
                                 network.features, history.features->count));
  }
}

void require_windows(const History& history, std::size_t window, env::Range range, std::string_view part) {
  if (range.empty()) return;
  if (range.begin + 1 < window || range.begin > range.end || range.end > history.bars->size()) {
    throw InputError(fmt::format("the {} bars {} to {} need whole windows of {} in {} bars. Keep within {} to {}", part,
                                 range.begin, range.end - 1, window, history.bars->size(), window - 1,
                                 history.bars->size() - 1));
  }
}

Series upload_series(const kernels::Device& device, std::span<const History> histories,
                     std::span<const AgentSpec> specs) {
  const std::size_t window = specs.front().network.window;
  const std::size_t features = specs.front().network.features;
  std::vector<env::Range> read(histories.size());
  for (const AgentSpec& spec : specs) {
    env::Range& all = read[spec.history];
    for (const env::Range part : {spec.train, spec.validation}) {
      if (part.empty()) continue;
      const std::size_t oldest = part.begin + 1 - window;
      all = {all.empty() ? oldest : std::min(all.begin, oldest), std::max(all.end, part.end)};
    }
  }
  std::vector<std::size_t> starts{0};
  for (const env::Range& range : read) starts.push_back(starts.back() + range.size());

  Series series{.values = {device, starts.back() * features}};
  for (std::size_t i = 0; i < histories.size(); ++i) {
    if (read[i].empty()) continue;
    series.values.write(histories[i].features->window(read[i].end - 1, read[i].size()), starts[i] * features);
  }
  for (const AgentSpec& spec : specs) {
    series.offsets.push_back(static_cast<std::int32_t>(starts[spec.history]) -
                             static_cast<std::int32_t>(read[spec.history].begin));
  }
  return series;
}

}  // namespace barq::agent
