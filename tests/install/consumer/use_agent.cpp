#include <array>
#include <barq/agent/population.hpp>
#include <barq/env/synthetic.hpp>

int main() {
  using namespace barq;
  const env::Bars bars = env::make_synthetic({.bars = 2000}).bars;
  const env::Range train{500, 2000};
  const env::Features unscaled = env::compute_features(bars, {});
  const env::Features features = env::Scaler::fit(unscaled, train).apply(unscaled);

  const std::array histories{agent::History{&bars, &features}};
  const std::array specs{agent::AgentSpec{.network = {.features = features.count}, .train = train}};
  const agent::Population population(kernels::Device::open(), histories, specs);
  population.train(10);
  return population.statistics().front().updates == 10 ? 0 : 1;
}
