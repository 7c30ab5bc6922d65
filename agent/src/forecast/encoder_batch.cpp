#include "forecast/encoder_batch.hpp"

#include <utility>
#include <vector>

namespace barq::agent {

EncoderBatch::EncoderBatch(const kernels::Device& device, EncoderCorpus corpus, nn::Batch batch,
                           std::span<const env::Range> gaps, kernels::Buffer<nn::OptimizerState> states,
                           std::uint64_t seed)
    : corpus_(std::move(corpus)),
      batch_(std::move(batch)),
      states_(std::move(states)),
      seed_(seed),
      program_(device, "agent/forecast_encoder.cl", {{"STATE_WORDS", sizeof(nn::OptimizerState) / 4}}),
      grid_{{kernels::ceil_div(batch_.rows.trained, 64), batch_.agents}, {64}},
      gaps_(device, 2 * gaps.size()),
      drawn_(device, batch_.window_ends.size()) {
  static_assert(offsetof(nn::OptimizerState, updates) == 0);
  std::vector<std::int32_t> numbers;
  for (const env::Range gap : gaps) {
    numbers.insert(numbers.end(), {static_cast<std::int32_t>(gap.begin), static_cast<std::int32_t>(gap.size())});
  }
  gaps_.write(numbers);
}

void EncoderBatch::record_draw(kernels::Plan& plan) const {
  plan.add(program_, "draw_rows", grid_,
           {states_, gaps_, corpus_.ends, drawn_, batch_.window_ends, static_cast<std::int32_t>(batch_.rows.trained),
            static_cast<std::int32_t>(corpus_.ends.size()), seed_});
}

void EncoderBatch::record_gradients(kernels::Plan& plan) const {
  plan.add(program_, "centre_gradients", grid_,
           {drawn_, corpus_.scores, corpus_.information, batch_.outputs, batch_.output_gradients,
            static_cast<std::int32_t>(batch_.rows.trained)});
}

}  // namespace barq::agent
