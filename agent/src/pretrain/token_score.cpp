#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "barq/agent/sampling.hpp"
#include "pretrain/token_predictor.hpp"

namespace barq::agent {

TokenScore score_tokens(const kernels::Device& device, const Pretrained& model, History history, env::Range range) {
  const std::size_t window = model.network.window;
  if (range.begin + 1 < window || range.end < range.begin + 2 || range.end > history.features->bars()) {
    throw InputError(fmt::format("bars {} to {} cannot be scored. Give at least 2, each with a whole window behind it",
                                 range.begin, range.end));
  }
  const std::size_t tokens = model.tokenizer.size();
  std::vector<double> counts(tokens, 1);  // one more than seen, so that no token is impossible
  for (std::size_t bar = model.train.begin + 1; bar < model.train.end; ++bar) {
    ++counts[model.tokenizer.token(*history.bars, bar)];
  }
  const auto counted = static_cast<double>(tokens + model.train.size() - 1);

  constexpr std::size_t rows = 32;
  const TokenPredictor predictor(device, model, rows);
  TokenScore total;
  for (std::size_t first = range.begin; first + 1 < range.end; first += rows) {
    const std::size_t count = std::min(rows, range.end - 1 - first);
    std::vector<float> windows;
    for (std::size_t row = 0; row < count; ++row) {
      const auto values = history.features->window(first + row, window);
      windows.insert(windows.end(), values.begin(), values.end());
    }
    const std::vector<float> logits = predictor.logits(windows);
    for (std::size_t row = 0; row < count; ++row) {
      const std::size_t next = model.tokenizer.token(*history.bars, first + row + 1);
      total.model -= std::log(token_chances(std::span(logits).subspan(row * tokens, tokens), {})[next]);
      total.frequencies -= std::log(counts[next] / counted);
    }
  }
  const auto scored = static_cast<double>(range.size() - 1);
  return {total.model / scored, total.frequencies / scored};
}

}  // namespace barq::agent
