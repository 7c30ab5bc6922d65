#include "pretrain/token_predictor.hpp"

#include <cstdint>

#include "barq/nn/layer_list.hpp"

namespace barq::agent {

TokenPredictor::TokenPredictor(const kernels::Device& device, const Pretrained& model, std::size_t rows)
    : tokens_(model.tokenizer.size()), plan_(device) {
  const std::size_t window = model.network.window;
  const nn::Network network = nn::next_token_network(model.network, tokens_);
  std::vector<std::int32_t> ends(rows);
  for (std::size_t row = 0; row < rows; ++row) ends[row] = static_cast<std::int32_t>((row + 1) * window - 1);
  batch_.rows.inferred = rows;
  batch_.series = {device, rows * window * model.network.features};
  batch_.window_ends = {device, ends};
  batch_.outputs = {device, rows * network.encoder.output_shape().size()};
  engine_ = nn::make_engine(device, network, batch_, {.online = {device, model.weights}});
  engine_->record_forward(plan_);
}

std::vector<float> TokenPredictor::logits(std::span<const float> windows) const {
  batch_.series.write(windows);
  plan_.run();
  const std::vector<float> outputs = batch_.outputs.read();
  const std::size_t row_size = outputs.size() / batch_.rows.inferred;
  std::vector<float> last_steps;
  for (std::size_t end = row_size; end <= outputs.size(); end += row_size) {
    last_steps.insert(last_steps.end(), outputs.data() + end - tokens_, outputs.data() + end);
  }
  return last_steps;
}

}  // namespace barq::agent
