#include "forecast/encoder_pass.hpp"

#include <algorithm>

#include "c51/evaluator.hpp"
#include "forecast/sample.hpp"

namespace barq::agent {

std::vector<float> leading_features(const env::Features& features, env::Range rows, std::size_t count) {
  std::vector<float> values(rows.size() * count);
  for (std::size_t row = 0; row < rows.size(); ++row) {
    std::copy_n(features.row(rows.begin + row).begin(), count, &values[row * count]);
  }
  return values;
}

EncoderPass::EncoderPass(const kernels::Device& device, const nn::NetworkSpec& network,
                         std::span<const std::vector<float>> arenas)
    : window_(network.window), features_(network.features), plan_(device) {
  const std::size_t rows = evaluation_rows(device, network, forecast_folds);
  batch_ =
      make_batch(device, network.head, arenas.size(), {.inferred = rows}, {device, (rows + window_ - 1) * features_});
  std::vector<std::int32_t> ends(batch_.window_ends.size());
  for (std::size_t i = 0; i < ends.size(); ++i) ends[i] = static_cast<std::int32_t>(i % rows + window_ - 1);
  batch_.window_ends.write(ends);

  const nn::Weights weights{.online = {device, arenas.size() * arenas.front().size()}};
  for (std::size_t i = 0; i < arenas.size(); ++i) weights.online.write(arenas[i], i * arenas[i].size());
  engine_ = nn::make_engine(device, network, batch_, weights, nn::Precision::fp32);
  engine_->weights_changed();
  engine_->record_forward(plan_);
}

std::vector<float> EncoderPass::outputs(const env::Features& features, env::Range range) const {
  const std::size_t rows = batch_.rows.total();
  std::vector<float> means(range.size());
  for (std::size_t done = 0; done < range.size(); done += rows) {
    const std::size_t first = range.begin + done;
    const std::size_t count = std::min(rows, range.size() - done);
    const std::size_t behind = std::min(first, window_ - 1);
    if (behind < window_ - 1) batch_.series.zero();
    batch_.series.write(leading_features(features, {first - behind, first + count}, features_),
                        (window_ - 1 - behind) * features_);
    plan_.run();
    const std::vector<float> found = batch_.outputs.read();
    for (std::size_t agent = 0; agent < batch_.agents; ++agent) {
      for (std::size_t row = 0; row < count; ++row) {
        means[done + row] += found[agent * rows + row] / static_cast<float>(batch_.agents);
      }
    }
  }
  return means;
}

}  // namespace barq::agent
