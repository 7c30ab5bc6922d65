#include "c51/evaluator.hpp"

#include <algorithm>
#include <bit>
#include <utility>

namespace barq::agent {

std::unique_ptr<Evaluator> make_evaluator(const kernels::Device& device, EvaluatorSetup setup) {
  if (setup.head.reads_profit) return make_stepping_evaluator(device, std::move(setup));
  return make_table_evaluator(device, std::move(setup));
}

std::size_t evaluation_rows(const kernels::Device& device, const nn::NetworkSpec& network, std::size_t agents) {
  if (device.info().type == kernels::DeviceType::cpu) return 64;
  // About what 16,384 windows of 32 steps and 64 channels hold, which fills the largest GPUs.
  const std::size_t row_size = network.window * std::max<std::size_t>(network.encoder.width, 64);
  return std::bit_floor(std::clamp<std::size_t>((std::size_t{1} << 25) / (row_size * agents), 32, 2048));
}

std::size_t longest(std::span<const Route> routes) {
  std::size_t bars = 0;
  for (const Route& route : routes) bars = std::max(bars, route.range.size());
  return bars;
}

std::vector<std::int32_t> route_windows(const EvaluatorSetup& setup, std::span<const Route> routes, std::size_t first) {
  std::vector<std::int32_t> ends(routes.size() * setup.rows, static_cast<std::int32_t>(setup.network.window - 1));
  for (std::size_t agent = 0; agent < routes.size(); ++agent) {
    const env::Range range = routes[agent].range;
    for (std::size_t row = 0; row < setup.rows && !range.empty(); ++row) {
      const std::size_t bar = std::min(range.begin + first + row, range.end - 1);
      ends[agent * setup.rows + row] =
          setup.series.offsets[agent] + routes[agent].shift + static_cast<std::int32_t>(bar);
    }
  }
  return ends;
}

std::vector<std::int32_t> situation_windows(const EvaluatorSetup& setup, std::span<const Situation> situations) {
  std::vector<std::int32_t> ends;
  for (const std::int32_t offset : setup.series.offsets) {
    for (std::size_t row = 0; row < setup.rows; ++row) {
      ends.push_back(offset + static_cast<std::int32_t>(situations[std::min(row, situations.size() - 1)].bar));
    }
  }
  return ends;
}

Outlook make_outlook(env::Action action, std::span<const float> probabilities) {
  Outlook outlook{action};
  const std::size_t atoms = probabilities.size() / env::action_count;
  for (std::size_t i = 0; i < env::action_count; ++i) {
    outlook.probabilities.at(i).assign(probabilities.data() + i * atoms, probabilities.data() + (i + 1) * atoms);
  }
  return outlook;
}

}  // namespace barq::agent
